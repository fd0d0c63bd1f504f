import pytest

from cltq.datasets import make_reviews
from experiments.field import fit_field


def test_seed_decides():
    first, second, other = (make_reviews(size=20, random_state=s).test for s in (1, 1, 2))
    assert first.equals(second)
    assert not first.equals(other)


def test_thinning_sets_the_mix_of_both_parts(task):
    for part in (task.in_domain, task.background):
        assert (part["label"] == "positive").mean() == pytest.approx(0.8, abs=0.002)


def test_counting_is_visibly_biased(task):
    negative = task.test.query("label == 'negative'")["text"]
    assert fit_field(task, quantifier="cc").predict(negative)[1] > 0.08
