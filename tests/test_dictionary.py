import hashlib

import pytest

from cltq.corpus import Corpus
from cltq.datasets import thin
from cltq.dictionary import _SHA256, Dictionary


def test_wiktionary_notes_and_readings_are_dropped(tmp_path, dsl):
    path = tmp_path / "x.dsl.dz"
    senses = [
        ("dull", r"退屈な /たいくつな, taikutsu-na/, \[slang\] 眠い /ねむい/"),
        ("dull", "stumpf [p]<m>[/p]; (of a knife) öde"),
    ]
    path.write_bytes(dsl(senses))
    assert Dictionary.read(path).translate("dull") == ["退屈な", "眠い", "stumpf", "öde"]


@pytest.mark.parametrize("separator", ["\t", ";", ",", " ", " , "])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_two_columns(tmp_path, separator, encoding):
    path = tmp_path / "words.txt"
    lines = ["Nice|schön", "", "nice|sehr nett", "bad|übel"]
    path.write_bytes("\r\n".join(lines).replace("|", separator).encode(encoding))
    assert Dictionary.read(path, language="de").translate("nice") == ["schön", "sehr nett"]


def test_webis_quotation_marks_swallow_nothing(tmp_path):
    (tmp_path / "d.txt").write_text('"\t"\n\'all\t"alle\n"good"\t"gut"\ta remark\n')
    assert Dictionary.read(tmp_path / "d.txt").translate("good") == ["gut"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("a.txt", b"one\ntwo\n", "two columns"), ("a.dz", b"<html>", "not a whole Wiktionary")],
)
def test_bad_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        Dictionary.read(tmp_path / name)


def test_budget_goes_to_the_most_informative_words(task):
    oracle = Dictionary(task.dictionary, budget=15)
    train = task.train["text"], task.train["label"]
    corpus = Corpus(*train, task.test["text"], target_language="de", dictionary=oracle)
    assert (corpus.dictionary.calls, oracle.calls) == (15, 0)
    linked = corpus.information[corpus.links.getnnz(axis=1) > 0]
    assert linked.min() >= sorted(corpus.information)[-15]
    with pytest.raises(ValueError, match="budget of 15"):
        corpus.dictionary.translate("piano")


@pytest.mark.parametrize(
    ("language", "translation", "forms"),
    [
        ("de", "langweilig", ["langweilige", "langweiliges"]),
        ("es", "malo", ["malo", "malos"]),
        ("ko", "지루하다", ["지루하고", "지루해요"]),
    ],
)
def test_inflected_forms_are_linked(language, translation, forms):
    texts, target = ["bores", "bores", "x", "x"], [" ".join([*forms, "zzz"])] * 2
    words = {"bore": translation}
    corpus = Corpus(texts, [0, 0, 1, 1], target, target_language=language, dictionary=words)
    assert sorted(corpus.vocabulary["target"].words[i] for i in corpus.links.indices) == forms


@pytest.mark.parametrize(
    ("language", "listed", "written"),
    [
        ("ko", "좋은", "좋아요"),
        ("ko", "좋은", "좋습니다"),
        ("ko", "책", "책이"),
        ("ko", "책", "책을"),
        ("ar", "أفضل", "افضل"),
        ("ru", "дешёвый", "дешевый"),
        ("hi", "ख़राब", "खराब"),
        ("tr", "sıkıcı", "SIKICI"),
        ("zh", "无聊", "無聊"),
        ("zh", "推荐", "這本書值得推薦"),
        ("de", "gut", "👍👍"),
    ],
)
def test_other_spellings_are_linked(language, listed, written):
    texts, words = ["good", "good", "x", "x"], {"good": listed}
    corpus = Corpus(texts, [0, 0, 1, 1], [written] * 2, target_language=language, dictionary=words)
    assert corpus.links.nnz == 1


def test_reviews_of_emoji_alone_count(fit, task):
    reviews = thin(task.test, 0.5)
    texts = reviews["text"].mask(reviews["label"] == "positive", "👍👍")
    result = fit(target=texts).estimate(texts)
    assert result.low["positive"] < 0.5 < result.high["positive"]
    assert not any("no known word" in warning for warning in result.warnings)


def test_download_and_reverse(no_data, serve, dsl, monkeypatch):
    body = dsl([("good", "好")])
    serve("en-cmn-enwiktionary.dsl.dz", body)
    monkeypatch.setitem(_SHA256, "zh", hashlib.sha256(body).hexdigest())
    assert Dictionary.wiktionary("zh").translate("good") == ["好"]
    assert Dictionary.wiktionary("en", "zh").translate("好") == ["good"]


@pytest.mark.parametrize(("target", "source"), [("sw", "en"), ("fr", "de")])
def test_pairs_without_a_dictionary(target, source):
    with pytest.raises(ValueError, match="no built-in dictionary"):
        Dictionary.wiktionary(target, source)
