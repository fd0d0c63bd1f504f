from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from cltq import Dictionary, QuantificationWarning
from cltq.pivots import select_pivots
from experiments.field import fit_field


def test_information_agrees_with_scikit_learn(corpus):
    present = corpus.labelled[:, :30].toarray().T > 0
    expected = [mutual_info_score(corpus.y, column) / np.log(2) for column in present]
    np.testing.assert_allclose(corpus.information[:30], expected, atol=1e-9)


def test_support_and_drift(corpus, task):
    plain, filtered = (select_pivots(corpus, 30, 60, drift) for drift in (False, True))
    assert (plain["target_rate"] * corpus.pool["target"].shape[0]).min() > 60
    assert (plain["score"] == plain["information"]).all()
    assert filtered["agreement"].mean() >= plain["agreement"].mean()
    np.testing.assert_allclose(filtered["score"], filtered["information"] * filtered["agreement"])
    assert plain["source"].map(task.dictionary).str.lower().tolist() == plain["target"].tolist()


def test_fewer_than_wanted(corpus):
    with pytest.warns(QuantificationWarning, match="of the 450 pivot pairs"):
        assert 50 < len(select_pivots(corpus)) < 450


def test_refusals_name_the_cause(task):
    backwards = {german: english for english, german in task.dictionary.items()}
    for change, cause in [
        ({"dictionary": backwards}, "that direction"),
        ({"dictionary": Dictionary(task.dictionary, 3)}, "budget of 3"),
        ({"target_pool": task.target_pool.head(20)}, "too little target text"),
    ]:
        with pytest.raises(ValueError, match=cause):
            select_pivots(replace(task, **change).corpus())


def test_a_wrong_dictionary_that_yields_pivots_is_named(task):
    pairs = list(task.dictionary.items())
    right = dict(pairs[::5])
    backwards = {german: english for english, german in pairs}
    foreign = {english: english + "o" for english, _ in pairs}
    for wrong, cause in [(backwards, "reversed"), (foreign, "for another language")]:
        spoilt = replace(task, dictionary=wrong | right)
        with pytest.warns(QuantificationWarning, match=cause):
            select_pivots(spoilt.corpus())
        with pytest.warns(QuantificationWarning) as caught:
            fit_field(spoilt)
        assert any(cause in str(warning.message) for warning in caught)
    with pytest.warns(QuantificationWarning, match="a larger dictionary"):
        select_pivots(replace(task, dictionary=right).corpus())
