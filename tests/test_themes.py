"""Themes in documents of several sentences, and their tone."""

import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import cltq
from cltq import MultilingualQuantifier
from cltq.cli import app
from cltq.inference import part_interval, wilson
from cltq.model.encoder._clauses import Clauses, fit_noisy_or
from cltq.sentences import LONGEST_DOCUMENT, split_clauses, split_sentences
from cltq.tables import write_sample

pytestmark = pytest.mark.filterwarnings("ignore::cltq.QuantificationWarning")
CODEBOOK = {"Books": "novel author", "Films": "film actor", "Music": "album song"}
NOUNS = {"Books": ["Roman", "Autor"], "Films": ["Film", "Schauspieler"], "Music": ["Album", "Lied"]}
FILLERS = ["lang", "kurz", "neu", "alt", "modern", "laut", "ruhig", "ernst", "schnell", "typisch"]
CLASSES = [name for theme in CODEBOOK for name in (theme, f"{theme} (negative)")]


def reviews(n, shares=(0.5, 0.3, 0.1), negative=0.4, seed=0):
    """Return reviews with a sentence on each of their themes, and each one's answer by theme."""
    rng, rows = np.random.default_rng(seed), []
    for number in range(n):
        row = dict.fromkeys(NOUNS, "")
        sentences = [f"Das ist {' und '.join(rng.choice(FILLERS, 4))} {number}!"]
        for theme in np.array(list(NOUNS))[rng.random(3) < shares]:
            is_negative = rng.random() < negative
            row[theme] = "criticised" if is_negative else "mentioned"
            nouns = " ".join(rng.permutation(NOUNS[theme]))
            sentences.append(f"{nouns} {nouns} {'schlecht' if is_negative else 'gut'}.")
        rows.append(row | {"text": " ".join(rng.permutation(sentences))})
    return pd.DataFrame(rows)


def truth(data):
    columns = [mark for name in NOUNS for mark in (data[name] != "", data[name] == "criticised")]
    return pd.DataFrame(np.transpose(columns), columns=CLASSES)


def labels(data):
    suffixes = {"mentioned": "", "criticised": " (negative)"}
    rows = data[list(NOUNS)].to_dict("records")
    return [[name + suffixes[mark] for name, mark in row.items() if mark] for row in rows]


def sheet_of(data, n, seed=0):
    data = data.sample(n, random_state=seed)
    return data[["text"]].assign(label=[";".join(own) or "none" for own in labels(data)])


def holds(estimate, data):
    true = truth(data).mean().to_numpy()
    return bool(np.all((estimate.low <= true) & (true <= estimate.high)))


def fill_in(path, data, marks=None):
    book = openpyxl.load_workbook(path)
    header, *rows = book.active
    for row in rows:
        cells = dict(zip((cell.value for cell in header), row, strict=True))
        review = data.set_index("text").loc[cells["text"].value]
        for theme in NOUNS:
            cells[theme].value = (marks or {}).get(review[theme], review[theme])
        cells["none"].value = "" if any(review[list(NOUNS)]) else "x"
    book.save(path)


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def study(encoder):
    def run(data, **flags):
        flags = {"codebook": CODEBOOK, "several": True, "tone": True} | flags
        columns = data.drop(columns=list(NOUNS))
        return cltq.analyse(columns, encoder=encoder, **flags)

    return run


@pytest.fixture
def themes(encoder):
    return MultilingualQuantifier(encoder, several=True, tone=True).fit_codebook(CODEBOOK)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Gut. Aber teuer!\nNie wieder", ["Gut.", "Aber teuer!", "Nie wieder"]),
        ("好吃。服务很慢！", ["好吃。", "服务很慢！"]),
        ("खाना अच्छा था। सेवा धीमी थी।", ["खाना अच्छा था।", "सेवा धीमी थी।"]),
        ("هل هو جيد؟ الخدمة بطيئة.", ["هل هو جيد؟", "الخدمة بطيئة."]),
        ("Es kostet 3.50 Euro. 5/5", ["Es kostet 3.50 Euro."]),
    ],
)
def test_sentences_in_any_script(text, expected):
    assert split_sentences(text) == expected


@pytest.mark.parametrize(
    "clauses",
    [
        ["菜的味道非常好分量也很足，", "但是服务员的态度实在太差了"],
        ["อาหารอร่อยมาก", "แต่พนักงานบริการช้า"],
        ["The soup was the best that I ever had.", "The waiter was so very rude"],
    ],
)
def test_a_long_sentence_is_cut_at_a_pause(clauses):
    gap = " " * clauses[0][-1].isalpha()
    assert split_clauses(gap.join(clauses)) == clauses


@given(st.text("ab ,。語1", max_size=600))
def test_clauses_are_short_and_lose_no_letter(sentence):
    clauses = split_clauses(sentence)
    assert all(len(clause.encode()) <= 200 for clause in clauses)
    assert [*filter(str.isalpha, "".join(clauses))] == [*filter(str.isalpha, sentence)]


def test_a_theme_in_the_middle_of_a_long_review_is_found(themes):
    filler = "Nummer eins zwei drei. " * 300
    without, within = themes.score_documents([filler * 2, f"{filler}Album Lied. {filler}"])
    music = CLASSES.index("Music")
    assert within[music] > 0.95
    assert within[music] > without[music] + 0.05


def test_the_limit_is_told(study):
    data = reviews(30)
    data.loc[0, "text"] += " Nummer." * (LONGEST_DOCUMENT // 8)
    assert re.search("1 of the documents have over 20,000", " ".join(study(data).warnings))


def test_a_codebook_finds_themes_and_their_tone(themes):
    data = reviews(400)
    assert themes.classes_.tolist() == CLASSES
    scores = themes.score_documents(data["text"])
    assert np.mean((scores > 0.5) == truth(data)) > 0.9
    assert np.all(scores[:, 1::2] <= scores[:, ::2])
    assert holds(themes.estimate(data["text"]), data)


def test_a_saved_model_scores_a_document_alike_whatever_comes_with_it(study):
    data = reviews(200)
    checked = sheet_of(data, 60)
    study(data, checked=checked, save="m.cltq")
    model = cltq.load("m.cltq")
    text = data["text"][3]
    alone = model.score_documents([text])[0]
    for others in (data["text"], reviews(100, (0.9, 0, 0.9), seed=1)["text"]):
        np.testing.assert_array_equal(model.score_documents([text, *others])[0], alone)
    # Labels that have taught it are not allowed to vouch for it.
    again = cltq.analyse(data[["text"]], model="m.cltq", checked=checked).estimate
    first = study(data, checked=checked).estimate
    np.testing.assert_allclose(again.to_frame(), first.to_frame(), atol=1e-6)


def test_a_theme_that_triples_is_found_and_an_unchanged_month_is_not(study):
    shares = [(0.5, 0.3, 0.1), (0.5, 0.3, 0.1), (0.5, 0.3, 0.3)]
    months = [
        reviews(400, own, seed=m).assign(date=f"2025-0{m + 1}-15") for m, own in enumerate(shares)
    ]
    found = study(pd.concat(months), date="date", tone=False)
    assert found.findings[["class", "after"]].to_numpy().tolist() == [["music", "2025-03"]]
    still, rise = found.changes.query("`class` == 'music'").to_dict("records")
    assert still["low"] < 0 < still["high"]
    assert 0 < rise["low"] < 0.2 < rise["high"]
    # Estimated by itself, a month gets the mean of the very same scores.
    model = found.model
    for month in months:
        scores = model.score_documents(month["text"])
        np.testing.assert_allclose(model.estimate(month["text"]).share, scores.mean(axis=0))


def test_a_theme_that_nobody_mentions(study):
    estimate = study(reviews(300, (0.5, 0.3, 0))).estimate
    assert estimate.share["music"] < 0.1
    assert estimate.low["music"] == estimate.low["music (negative)"] == 0


def test_document_labels_teach_which_sentence_matters():
    rng = np.random.default_rng(0)
    sizes = rng.integers(1, 8, 300)
    is_about = rng.random(sizes.sum()) < 0.15
    vectors = rng.normal(0, 0.2, (sizes.sum(), 10)) + np.outer(is_about, np.eye(10)[0])
    clauses = Clauses(vectors, sizes)
    answers = clauses.any(is_about[:, None].astype(float))
    answers[::3] = np.nan
    weights = fit_noisy_or(clauses, np.zeros((11, 1)), answers)
    assert np.mean((vectors @ weights[:-1, 0] + weights[-1] > 0) == is_about) > 0.97


def test_checks_teach_a_theme_whose_description_is_wrong(study):
    data = reviews(600)
    checked = sheet_of(data, 150)
    estimate = study(data, codebook=CODEBOOK | {"Music": "good"}, checked=checked).estimate
    assert holds(estimate, data)
    low, high = wilson(estimate.share["music"], 150 / (1 - 150 / 600), 0.95)
    assert estimate.high["music"] - estimate.low["music"] < 0.8 * (high - low)


def test_documents_that_the_encoder_cannot_read_bias_no_checked_share(study):
    data = reviews(400)
    is_plain = (data[list(NOUNS)] == "").all(axis=1)
    data.loc[is_plain, "text"] = [f"Unbekannt {row}" for row in data.index[is_plain]]
    shares = [study(data, checked=sheet_of(data, 100, seed)).estimate.share for seed in range(6)]
    np.testing.assert_allclose(np.mean(shares, axis=0), truth(data).mean(), atol=0.04)


def test_examples_teach_themes_and_tone(encoder, themes):
    train, data = reviews(150, seed=1), reviews(300)
    model = MultilingualQuantifier(encoder, several=True, tone=True)
    estimate = model.fit(train["text"], labels(train)).estimate(data["text"])
    np.testing.assert_allclose(estimate.share, truth(data).mean(), atol=0.04)
    # Examples that never tell of tone do not teach that nobody criticises.
    plain = [[name.split()[0] for name in own] for own in labels(train)]
    tones = []
    for fitted in (model.fit(train["text"], plain), themes):
        mentioned, criticised, *_ = fitted.score_documents(["Roman schlecht"])[0]
        tones.append(criticised / mentioned)
    assert tones[0] == pytest.approx(tones[1])


def test_a_name_that_is_a_code_does_no_harm(encoder, themes):
    coded = dict(enumerate(CODEBOOK.values()))
    model = MultilingualQuantifier(encoder, several=True, tone=True).fit_codebook(coded)
    assert model.classes_.tolist()[:2] == [0, "0 (negative)"]
    data = reviews(200)
    assert np.mean((model.score_documents(data["text"]) > 0.5) == truth(data)) > 0.9


def test_a_class_may_have_several_descriptions(encoder):
    codebook = {"media": ["novel author", "album song"], "Films": "film actor"}
    model = MultilingualQuantifier(encoder, several=True).fit_codebook(codebook)
    scores = model.score_documents(["Roman Autor.", "Album Lied.", "Film Schauspieler."])
    assert (scores[:, 1] > 0.5).tolist() == [True, True, False]


def test_the_sheet_has_one_cell_for_a_theme(study):
    data = reviews(500).assign(market=np.resize(["DE", "AT", "CH"], 500))
    flags = {"codebook": CODEBOOK, "several": True, "tone": True}
    write_sample(data[["text", "market"]], "s.xlsx", 120, **flags)
    sheet = openpyxl.load_workbook("s.xlsx").active
    assert [cell.value for cell in sheet[1]][2:7] == [*CODEBOOK, "none", "unsure"]
    assert sheet.data_validations.dataValidation[0].formula1 == '"mentioned,criticised"'
    fill_in("s.xlsx", data, {"mentioned": "X", "criticised": "Criticized "})
    found = study(data, checked="s.xlsx", by="market")
    assert (found.estimate.n_checked, found.warnings) == (120, [])
    assert holds(found.estimate, data)

    result = json.loads(found.to_json())
    assert list(result["classes"]) == list(map(str.lower, CLASSES))
    for theme, part in result["negative_of_mentions"].items():
        true = (data[theme.title()] == "criticised").sum() / (data[theme.title()] != "").sum()
        assert part["low"] < true < part["high"]
        shares = [result["classes"][name]["share"] for name in (theme, f"{theme} (negative)")]
        assert part["share"] == pytest.approx(shares[1] / shares[0])

    # The next sheet keeps every answer, and without tone a criticism is just a mention.
    write_sample(data[["text", "market"]], "t.xlsx", checked="s.xlsx", **flags)
    again = study(data, checked="t.xlsx").estimate
    np.testing.assert_allclose(again.to_frame(), found.estimate.to_frame())
    without = study(data, checked="t.xlsx", tone=False).estimate
    np.testing.assert_allclose(without.share, found.estimate.share[::2], atol=0.01)
    with pytest.raises(ValueError, match="a new sample would lose; add tone="):
        write_sample(data[["text"]], "u.xlsx", checked="t.xlsx", **flags | {"tone": False})


@pytest.mark.parametrize("asked", [False, True])
def test_plain_ticks_leave_the_tone_unknown_until_it_is_asked_for(study, asked):
    data = reviews(400)
    flags = {"codebook": CODEBOOK, "several": True}
    write_sample(data[["text"]], "s.xlsx", 100, tone=asked, **flags)
    fill_in("s.xlsx", data, {"mentioned": "x", "criticised": "x"})
    found = study(data, checked="s.xlsx")
    assert holds(found.estimate, data)
    assert found.estimate.high["books (negative)"] > 0.45
    assert found.estimate.high["books"] - found.estimate.low["books"] < 0.2
    assert "--tone" in found.command

    write_sample(data[["text"]], "t.xlsx", checked="s.xlsx", tone=True, **flags)
    assert set(pd.read_excel("t.xlsx")["Books"].dropna()) == {"criticised?"}
    untouched = study(data, checked="t.xlsx").estimate
    np.testing.assert_allclose(untouched.to_frame(), found.estimate.to_frame())
    fill_in("t.xlsx", data)
    settled = study(data, checked="t.xlsx")
    assert settled.warnings == []
    assert settled.estimate.high["books (negative)"] < 0.35


@pytest.mark.parametrize(
    "form",
    [
        r"\1(Negative)",
        r"\1; \1 (neg)",
        r"\1 （negative）",
        r"\1: criticised",
        r"\1 - negative",
        r"\1 negative",
    ],
)
def test_a_negative_label_implies_its_theme(study, form):
    data = reviews(200)
    sheet = sheet_of(data, 80)
    expected = study(data, checked=sheet).estimate
    assert holds(expected, data)
    assert (expected.high - expected.low).max() < 0.2
    sheet["label"] = sheet["label"].str.replace(r"(\w+) \(negative\)", form, regex=True)
    found = study(data, checked=sheet).estimate
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())


def test_python_takes_negative_labels_and_new_themes(encoder):
    data = reviews(300)
    codebook = {name: CODEBOOK[name] for name in ("Books", "Films")}
    model = MultilingualQuantifier(encoder, several=True, tone=True).fit_codebook(codebook)
    estimate = model.estimate(
        data["text"], checked=data["text"][:150], checked_labels=labels(data[:150])
    )
    assert estimate.share.index.tolist() == CLASSES
    assert holds(estimate, data)


@pytest.mark.parametrize("n_checked", [0, 40])
def test_criticism_never_exceeds_its_theme(study, n_checked):
    data = reviews(300, (0.3, 0.1, 0.03), negative=0.97)
    data["shop"] = np.resize([*"abcde"], 300)
    data["date"] = np.resize(["2025-01-01", "2025-02-01", "2025-03-01"], 300)
    checked = sheet_of(data, n_checked)
    found = study(
        data, by="shop", date="date", checked=checked if n_checked else None, scores="s.csv"
    )
    figures = found.to_frame()[["share", "low", "high"]].to_numpy()
    assert np.all(figures[1::2] <= figures[::2] + 1e-9)
    means = found.cells.groupby("class").apply(lambda x: np.average(x["share"], 0, x["documents"]))
    np.testing.assert_allclose(means[found.estimate.share.index], found.estimate.share, atol=1e-6)
    scores = pd.read_csv("s.csv")
    assert np.all(scores["books (negative)"] <= scores["books"])


def test_predictions_with_tone():
    data = reviews(300)
    data["pred"] = list(map(";".join, labels(data)))
    found = cltq.analyse(data, predictions="pred", several=True, tone=True)
    np.testing.assert_allclose(found.estimate.share, truth(data).mean())
    data["pred"] = data["pred"].str.replace(" (negative)", "")
    with pytest.raises(ValueError, match=r"tone= needs checked=, or predictions such as"):
        cltq.analyse(data, predictions="pred", several=True, tone=True)


def test_the_interval_of_a_part_is_near_wilsons_among_the_mentions():
    shares = np.array([0.1, 0, 0.4]), np.array([0.4, 0.4, 0.4])
    part, whole = ((share, *wilson(share, 200, 0.95)) for share in shares)
    ratio, low, high = part_interval(part, whole)
    np.testing.assert_allclose(ratio, [0.25, 0, 1])
    np.testing.assert_allclose([low, high], wilson(ratio, 80, 0.95), atol=0.05)


def test_examples_quote_the_sentence_that_matched(study):
    data = reviews(200, (0.6, 0.6, 0))
    found = study(data, examples=2)
    for quote in found.examples.to_dict("records"):
        theme = quote["class"].split()[0].title()
        assert quote["text"] in data["text"][quote["row"] - 1]
        assert len(split_sentences(quote["text"])) == 1
        if theme != "Music":
            assert NOUNS[theme][0] in quote["text"]
            assert "schlecht" in quote["text"] or "negative" not in quote["class"]
    assert "mention “Music”. No sentence clearly does" in found.to_text()
    headings = re.findall(r"(?m)^Overall, \d+% (\w+ “\w+”)", found.to_text())
    assert headings[-2:] == ["mention “Music”", "criticise “Music”"]


def test_with_tone_the_answer_opens_with_the_most_criticised_theme_and_where(study):
    calm = reviews(400, (0.7, 0.4, 0.1), negative=0.1).assign(shop="north")
    angry = reviews(400, (0.2, 0.6, 0.1), negative=0.8, seed=1).assign(shop="south")
    data = pd.concat([calm, angry], ignore_index=True)
    found = study(data, by="shop", checked=sheet_of(data, 200))
    sentence = "“Films” is the most criticised theme, above all in shop south."
    assert found.to_text().startswith(f"- {sentence}")
    first = found._repr_html_().split("<section>")[1]
    assert sentence in first
    assert first.count("<rect width") == 3 * 3  # A track, the mentions and the criticism.


def test_an_unchecked_codebook_is_not_yet_to_be_trusted(study, encoder):
    data = reviews(300)
    for text in (study(data).to_text(), study(data)._repr_html_()):
        assert re.search("(?s)A first guess, not yet checked: [^%]*?theme.*Not yet", text)
        assert "label 150 random documents" in text
        assert "halve" not in text
    assert "Not yet" in study(data, several=False, tone=False).to_text()
    checked = sheet_of(data, 150)
    assert "Not yet" not in study(data, checked=checked, save="m.cltq").to_text()
    assert "Not yet" not in cltq.analyse(data[["text"]], model="m.cltq").to_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--codebook codes.csv --tone", "--tone is for themes, and needs --several"),
        ("--codebook taken.csv --several --tone", r"'a \(negative\)', which --tone adds"),
        ("--model plain.cltq --tone", "--tone is for fitting"),
        (
            "--codebook codes.csv --several --tone --checked s.csv",
            "takes 'mentioned', 'criticised'",
        ),
    ],
)
def test_bad_input_gets_one_message(encoder, flags, message):
    data = reviews(20)
    data[["text"]].to_csv("all.csv")
    data.replace("mentioned", "maybe").to_csv("s.csv")
    pd.Series(CODEBOOK, name="description").rename_axis("class").to_csv("codes.csv")
    Path("taken.csv").write_text("class,description\na,book\na (negative),bad book\n")
    MultilingualQuantifier(encoder, several=True).fit_codebook(CODEBOOK).save("plain.cltq")
    own = [] if "--model" in flags else ["--encoder", encoder]
    done = CliRunner().invoke(app, ["estimate", "--data", "all.csv", *own, *flags.split()])
    assert done.exit_code == 2
    assert re.search(message, done.stderr)
