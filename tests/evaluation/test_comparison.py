"""A researcher's own methods, tasks and tables."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import wilcoxon
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from cltq import QuantificationWarning
from cltq.datasets import Task, load_task, make_reviews, thin
from cltq.evaluation import compare_methods, paper_table
from cltq.evaluation.paper import PaperSetting, accuracy_2015
from cltq.evaluation.parallel import ParallelSetting
from cltq.projections import DCI, LSI, SSMC
from cltq.quantifiers import PACC, DyS, QuaNet, Quantifier, classifiers
from experiments.field import fit_field

pytestmark = pytest.mark.filterwarnings("ignore:.*pivot pairs wanted")
TABLES = ("train", "source_pool", "target_pool", "test")


class OwnPACC(Quantifier):
    def fit_scores(self, scores, y):
        self.fpr, self.tpr = scores[y == 0, 1].mean(), scores[y == 1, 1].mean()

    def aggregate(self, scores):
        share = np.clip((scores[:, 1].mean() - self.fpr) / (self.tpr - self.fpr), 0, 1)
        return [1 - share, share]


class Scalar(Quantifier):
    def aggregate(self, scores):
        return 0.5


class ByFrequency(Quantifier):
    def aggregate(self, scores):
        return pd.Series([0, 1, *scores.argmax(axis=1)]).value_counts(normalize=True)


@pytest.fixture(scope="module")
def small():
    return make_reviews(size=300)


@pytest.fixture(scope="module")
def setting(small):
    return PaperSetting.published(small, "dci")


def relabelled(task, negative, positive):
    names = {"negative": negative, "positive": positive}
    tables = {name: getattr(task, name) for name in TABLES}
    return replace(task, **{k: t.assign(label=t["label"].map(names)) for k, t in tables.items()})


@pytest.mark.parametrize("names", [("schlecht", "gut"), ("rest", "positive"), (1, 0), (0, 1)])
@pytest.mark.parametrize("projection", ["DCI", "SCL"])
def test_any_two_labels_give_the_same_errors(small, names, projection):
    tasks = small, relabelled(small, *names)
    usual, renamed = (PaperSetting.published(task, projection) for task in tasks)
    for method in ("CC", "ACC", "PACC", "EMQ"):
        expected, found = (sorted(s.errors(method)["AE"]) for s in (usual, renamed))
        np.testing.assert_allclose(found, expected, atol=1e-4)
    assert renamed.errors("CC")["true"].is_monotonic_increasing


def test_any_two_labels_give_the_same_accuracies(small):
    def accuracies(task):
        corpus = task.corpus()
        completed = ParallelSetting.of(task, corpus).accuracy(SSMC(max_rank=20))
        return accuracy_2015(task, corpus, 20), completed

    expected = accuracies(small)
    assert min(expected) > 0.6
    for names in [("rest", "positive"), ("schlecht", "gut")]:
        assert accuracies(relabelled(small, *names)) == pytest.approx(expected, abs=0.005)


def test_the_positive_class_is_the_one_named(small):
    german = relabelled(small, "schlecht", "gut")
    for task, label in [
        (relabelled(small, "rest", "positive"), "positive"),
        (relabelled(small, "rest", "Positive"), "Positive"),
        (german, "schlecht"),
        (replace(german, positive_label="gut"), "gut"),
    ]:
        assert (task.with_mix(0.8).in_domain["label"] == label).mean() == pytest.approx(0.8, 0.01)
        assert task.is_positive(task.test).tolist() == (task.test["label"] == label).tolist()
    with pytest.raises(ValueError, match="positive_label='good' is not one of"):
        thin(german.test, 0.5, positive_label="good")
    with pytest.raises(ValueError, match="'negative' is not among the training labels"):
        PaperSetting.published(replace(german, test=small.test), "DCI").errors("CC")


def test_the_source_may_be_german(small):
    backwards = {german: english for english, german in small.dictionary.items()}
    tables = small.test, small.target_pool, small.source_pool, small.train
    task = Task("synthetic", "en", "books", *tables, backwards, source_language="de")
    assert task.name == "de books to en books"
    assert task.corpus().vocabulary["source"].language == "de"
    assert PaperSetting.published(task, "DCI").errors("PACC")["AE"].mean() < 0.08
    assert not [text for text in fit_field(task).warnings_ if "language" in text]


def test_one_language_needs_no_dictionary_and_no_further_columns(small, no_data):
    music = make_reviews("music", size=300, random_state=1)
    pools = small.source_in_domain[["text"]], music.source_in_domain[["text"]]
    test = music.train[["text", "label"]]
    task = Task("synthetic", "en", "music", small.train, *pools, test, source_domain="books")
    setting = PaperSetting.published(task, "DCI")
    pivots = setting.projection.pivots_
    assert pivots["source"].tolist() == pivots["target"].tolist()
    assert setting.errors("PACC")["AE"].mean() < 0.08


def test_a_new_quantifier_shares_the_classifier_and_the_samples(setting, monkeypatch):
    expected = setting.errors("pAcC")
    monkeypatch.setattr(classifiers, "trained", None)
    mine = OwnPACC()
    pd.testing.assert_frame_equal(setting.errors(mine), expected)
    assert not hasattr(mine, "tpr")


def test_the_shared_posteriors_are_not_flat(small):
    class Separable:
        """Every C classifies these vectors alike, so accuracy picks the smallest."""

        def transform(self, texts, side):
            y = small.is_positive(small.train if side == "source" else small.test)
            return 6 * y[:, None] + np.random.default_rng(0).uniform(size=(len(y), 3))

    setting = PaperSetting(small, Separable(), centre=True)
    for method in ("PCC", "EMQ", "KDEy"):
        assert setting.errors(method)["AE"].mean() < 0.01


def test_a_task_that_cannot_be_run_as_the_papers_is_named(small):
    skewed = replace(small, test=thin(small.test, 0.8))
    with pytest.warns(QuantificationWarning, match="test set is 80% positive, and the training"):
        PaperSetting.published(skewed, "DCI").errors("CC")
    one_class = replace(small, test=small.test.query("label == 'positive'"))
    with pytest.raises(ValueError, match="The test set holds one class"):
        PaperSetting.published(one_class, "SCL").errors("CC")
    with pytest.raises(ValueError, match="source pool has the domain 'toys'"):
        replace(small, source_domain="toys").corpus()


def test_a_search_over_a_missing_classifier_says_so():
    with pytest.raises(ValueError, match=r"as in PACC\(LogisticRegression"):
        PACC().set_params(classifier__C=1)


def test_an_instance_keeps_its_parameters(setting):
    (source, target), indices = setting.vectors, setting.samples.indices
    own = PACC(LogisticRegression(C=1e-4))
    before = pickle.dumps(own)
    found = setting.errors(own)["estimate"]
    assert pickle.dumps(own) == before
    np.testing.assert_allclose(
        found, own.fit(source, setting.y).predict_samples(target, indices)[:, 1]
    )
    for changed, usual in [(own, "PACC"), (PACC(folds=2), "PACC"), (DyS(n_bins=2), "DyS")]:
        assert not np.allclose(setting.errors(changed)["AE"], setting.errors(usual)["AE"])


def test_a_quanet_keeps_its_history_and_its_parameters(setting):
    network = QuaNet(max_steps=10, recurrent=False, progress=False)
    setting.errors(network)
    assert (network.history_["step"].tolist(), network.classifier) == ([10], None)


def test_a_method_of_quapy_runs(setting):
    from quapy.method.aggregative import PCC

    theirs = setting.errors(PCC(setting.classifiers["soft"]))
    np.testing.assert_allclose(theirs["AE"], setting.errors("PCC")["AE"], atol=1e-3)


@pytest.mark.parametrize(
    ("quantifier", "message"),
    [
        (Scalar(), "Scalar.aggregate must return one share for each of the 2 classes.*0.5"),
        (LogisticRegression(), r"LogisticRegression.predict must return one share.*\(200,\)"),
        (ByFrequency(), r"ByFrequency.aggregate must .* in sorted order, and returned \[1, 0\]"),
        (PACC, "PACC is a class"),
        ("hdy", "'hdy' is not one of 'cc'"),
        (3, "3 is no quantifier"),
    ],
)
def test_a_bad_quantifier_is_named(setting, quantifier, message):
    with pytest.raises(ValueError, match=message):
        setting.errors(quantifier)


@pytest.fixture(scope="module")
def results(small):
    tasks = [small, make_reviews("dvd", size=300)]
    quantifiers = {"CC": "cc", "PACC": "pacc", "my_<b>&": OwnPACC()}
    return compare_methods(tasks, quantifiers, ["DCI", "scl"], n_jobs=1, progress=False)


def test_a_comparison_has_a_row_for_each_sample(results, setting):
    assert results.groupby(["task", "projection", "quantifier"]).size().tolist() == [2100] * 12
    rows = results.query("task == 'de books' and projection == 'DCI' and quantifier == 'PACC'")
    np.testing.assert_allclose(rows["AE"], setting.errors("PACC")["AE"])


def test_workers_give_the_same_errors_and_pass_on_their_warnings(small, results, capsys):
    projections = {"DCI": DCI(drift_filter=False), "own": DCI(function=lambda w, p: w.T @ p)}
    with pytest.warns(QuantificationWarning, match="own on de books: Only"):
        found = compare_methods(small, "PACC", projections, n_jobs=2)
    expected = results.query("task == 'de books' and projection == 'DCI' and quantifier == 'PACC'")
    np.testing.assert_allclose(found.query("projection == 'DCI'")["AE"], expected["AE"], atol=1e-4)
    assert "2/2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"quantifiers": [DyS(), DyS(n_bins=4)]}, "Several quantifiers are called 'DyS'"),
        ({"quantifiers": []}, "quantifiers is empty"),
        ({"projections": "LSI"}, "'LSI' is not one of 'DCI'"),
        ({"projections": DCI}, "is no projection"),
        ({"projections": LSI()}, "is no projection"),
        ({"projections": TfidfVectorizer()}, "is no projection"),
        ({"tasks": "de books"}, "is no Task"),
    ],
)
def test_a_bad_comparison_is_refused(small, arguments, message):
    with pytest.raises(ValueError, match=message):
        compare_methods(**{"tasks": small} | arguments)


def test_the_table_has_the_means_and_scipys_tests(results):
    table = paper_table(results, "RAE")
    errors = results.query("task == 'de dvd'").groupby(["projection", "quantifier"])["RAE"]
    assert table.errors.loc["de dvd"].to_dict() == pytest.approx(errors.mean().to_dict())
    best = errors.get_group(errors.mean().idxmin()).to_numpy()
    expected = wilcoxon(errors.get_group(("SCL", "PACC")).to_numpy(), best).pvalue
    assert table.p_values.loc["de dvd", ("SCL", "PACC")] == pytest.approx(expected, abs=0)
    assert table.errors.columns[:2].tolist() == [("DCI", "CC"), ("DCI", "PACC")]
    with pytest.raises(ValueError, match="measure='MSE' is not one of 'AE'"):
        paper_table(results, "MSE")


def test_the_table_marks_the_best_and_those_near_it(tmp_path):
    signs = {"best": 0, "level": 22, "near": 27, "worse": 40}  # How many of 40 samples are worse.
    rows = [
        ("a_task", "P", name, i, 0.2 + (0.01 if i < n else -0.01) * bool(n))
        for name, n in signs.items()
        for i in range(40)
    ]
    table = paper_table(
        pd.DataFrame(rows, columns=["task", "projection", "quantifier", "sample", "AE"])
    )
    assert table.to_frame().loc["a_task"].tolist() == ["*0.200*", "0.201†", "0.204††", "0.210"]
    row = r"{a\_task} & \textbf{0.200} & 0.201$^\dagger$ & 0.204$^\dagger$$^\dagger$ & 0.210 \\"
    assert row in table.to_latex(caption="AE")
    table.to_latex(tmp_path / "ae.tex", digits=2)
    assert r"\textbf{0.20} & 0.20$" in (tmp_path / "ae.tex").read_text()


def test_a_table_refuses_methods_that_had_other_samples(results):
    is_cc = results["quantifier"] == "CC"
    fewer = results[~is_cc | (results["sample"] < 100)]
    others = results.assign(true=results["true"].mask(is_cc, 0.5))
    for changed in (fewer, others):
        with pytest.raises(ValueError, match="on 'de books' did not all get the same samples"):
            paper_table(changed, "ae")


def test_names_stay_text_in_a_table(results):
    table = paper_table(results)
    assert "my_&lt;b&gt;&amp;" in table._repr_html_()
    assert r"my\_<b>\&" in table.to_latex()


@pytest.mark.webis
def test_a_task_crosses_domains():
    task = load_task("en", "music", source_domain="books")
    assert (set(task.train["domain"]), set(task.test["domain"])) == ({"books"}, {"music"})
    for table in (task.train, task.source_pool, task.target_pool):
        assert not table["text"].isin(task.test["text"]).any()
    assert PaperSetting.published(task, "DCI").errors("PACC")["AE"].mean() < 0.04
    assert load_task("de", "music", source_domain="books").name == "en books to de music"
