"""Each public class and function runs with nothing but what it requires."""

import shutil

import numpy as np
import pytest

import cltq
from cltq import datasets, evaluation, inference, projections, quantifiers, text
from cltq.corpus import Corpus
from cltq.evaluation import paper, parallel
from cltq.quantifiers import _network
from cltq.sentences import DEFAULT, SMALL
from experiments import field

pytestmark = pytest.mark.filterwarnings("ignore::cltq.QuantificationWarning")


@pytest.mark.parametrize(
    "name", [n for n in quantifiers.__all__ if n[0].isupper() and n != "Quantifier"]
)
def test_quantifiers(name, monkeypatch):
    y = np.arange(600) % 2
    X = np.random.default_rng(0).normal(size=(600, 3)) + 2 * y[:, None]
    # QuaNet's own number of steps would take minutes, so its progress bar yields only ten.
    bar = _network.tqdm
    monkeypatch.setattr(_network, "tqdm", lambda steps, *a, **k: bar(steps[:10], *a, **k))
    shares = getattr(quantifiers, name)().fit(X, y).predict(X[:200])
    assert (shares.shape, shares.sum()) == ((2,), pytest.approx(1))


@pytest.fixture(scope="module")
def small():
    return datasets.make_reviews(size=200)


def test_words_and_projections(small, wiktionary):
    german, english = small.target_pool["text"], small.train
    counts = text.Vocabulary.learn(german, "de")[1]
    assert text.tfidf(counts, counts).shape[1] == len(text.document_frequency(counts))
    assert text.bare(text.tokenize("Gut so", "de")[0]) == "gut"
    assert cltq.Dictionary.wiktionary("de").translate("good") == ["gut"]
    corpus = Corpus(english["text"], english["label"], german, target_language="de")
    assert len(cltq.pivots.select_pivots(corpus)) > 5
    for kind in (projections.DCI, projections.SCL):
        assert len(kind().fit(corpus).transform(german[:5], "target")) == 5
    setting = parallel.ParallelSetting.of(small, small.corpus())
    for kind in (projections.LSI, projections.KCCA, projections.OPCA, projections.SSMC):
        assert 0.4 < setting.accuracy(kind()) <= 1


def test_the_estimators(small, wiktionary, encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (DEFAULT, SMALL):  # A folder of that name is taken before the hub is asked.
        shutil.copytree(encoder, name)
    labelled, german = (small.train["text"], small.train["label"]), small.test["text"]
    assert len(cltq.sentences.Encoder().fit(german).transform(german[:3])) == 3
    words = cltq.CrossLingualQuantifier().fit(*labelled, german)
    assert len(words.calibrate(german[:20], small.test["label"][:20]).top_words(german)) == 20
    for model in (words, cltq.MultilingualQuantifier().fit(*labelled)):
        model.save("m.cltq")
        result = cltq.load("m.cltq").estimate(german)
        assert result.low["positive"] < 0.5 < result.high["positive"]
        assert result.labels_needed(0.1) > 0
        assert cltq.analyse(small.test, model=model, by="label").groups["share"].max() > 0.7
        assert model.compare(german, german)["change"].abs().max() < 1e-6
    found = cltq.analyse(small.test, preset="sentiment")
    assert len(found.table()) == len(found.to_frame()) == len(found.plot().axes[0].get_yticks())
    assert len(cltq.tables.write_sample(small.test, "s.xlsx")) == 100
    assert len(cltq.tables.read_table("s.xlsx")) == 100


def test_inference():
    rows, chances = np.arange(20), np.ones(20)
    y = np.arange(50) % 2
    scores = inference.Scores(np.eye(2)[y], y > -1, {}, 0)
    whole = inference.Total(inference.Supplied(), scores)
    assert inference.Cells(whole, "ab").shares()["share"].tolist() == [0.5, 0.5]
    checked = inference.Checked(rows, y[rows], chances)
    assert inference.infer(inference.Supplied(checked), scores, "ab").changes().empty


def test_evaluation(small):
    corpus, (indices, true) = small.corpus(), evaluation.draw_samples(small.test["label"])
    recipes = field.dictionary_only, field.paper_recipe, field.scl_recipe
    for shares in (recipe(small, corpus, indices) for recipe in recipes):
        for measure in (evaluation.ae, evaluation.rae, evaluation.kld):
            assert np.isfinite(measure(true, shares)).all()
    assert len(field.own_share(field.fit_field(small), small.test)) == 2
    assert paper.PaperSetting.published(small, "DCI").rates()["accuracy"].min() > 0.6
    assert paper.accuracy_2015(small, corpus, 20) > 0.5
    assert paper.upper_accuracy(small, corpus, small.in_domain) > 0.6
    cltq.plots.use_style()
    assert cltq.plots.diagonal(true, {"a": shares}).get_xlabel() == "true share"
