import numpy as np
import pytest
from scipy import linalg

from cltq.evaluation.parallel import ParallelSetting
from cltq.projections import KCCA, LSI, OPCA, SSMC


@pytest.fixture
def pairs():
    rng = np.random.default_rng(0)
    meaning = rng.normal(size=(60, 3))
    return [meaning @ rng.normal(size=(3, n)) + 0.3 * rng.normal(size=(60, n)) for n in (8, 11)]


def assert_same_directions(method, expected):
    found = np.vstack(list(method.word_vectors_.values()))
    cosines = (found * expected).sum(axis=0) / np.prod(linalg.norm([found, expected], axis=1), 0)
    np.testing.assert_allclose(np.abs(cosines), 1, atol=1e-8)


def test_lsi_is_the_svd_of_the_joined_pairs(pairs):
    assert_same_directions(LSI(3).fit(*pairs), linalg.svd(np.hstack(pairs))[2][:3].T)


def test_kcca_solves_the_regularised_eigenproblem(pairs):
    x, y = (side - side.mean(axis=0) for side in pairs)
    own, both = linalg.block_diag(x.T @ x, y.T @ y), np.hstack([x, y])
    values, vectors = linalg.eigh(both.T @ both - own, own + 1.5 * np.eye(19))
    kcca = KCCA(3, penalty=1.5).fit(*pairs)
    np.testing.assert_allclose(kcca.correlations_, values[:-4:-1])
    assert_same_directions(kcca, vectors[:, :-4:-1])


def test_opca_maximises_signal_over_noise(pairs):
    x, y = (side - side.mean(axis=0) for side in pairs)
    sides = np.hstack([x, 0 * y]), np.hstack([0 * x, y])
    signal = sum(side.T @ side for side in sides)
    noise = sum(d.T @ d for d in (side - np.mean(sides, axis=0) for side in sides)) + np.eye(19)
    assert_same_directions(OPCA(3).fit(*pairs), linalg.eigh(signal, noise)[1][:, :-4:-1])


def test_ssmc_recovers_a_planted_matrix():
    rng = np.random.default_rng(0)
    topics = rng.dirichlet([0.3] * 3, 150)
    true, labels = topics @ rng.random((3, 40)), np.sign(topics[:, 0] - topics[:, 1])
    words = true.copy()
    words[:50, 20:] = words[100:, :20] = np.nan
    ssmc = SSMC(0.2, n_steps=300).fit(words, np.r_[labels[:50], [np.nan] * 100])
    assert np.abs(ssmc.words_ - true)[np.isnan(words)].mean() < 0.03
    assert np.mean(np.sign(ssmc.labels_[100:]) == labels[100:]) > 0.85


@pytest.mark.parametrize("method", [LSI(20), KCCA(20), OPCA(20), SSMC(max_rank=30)], ids=str)
def test_each_crosses_languages(method, task, corpus):
    setting = ParallelSetting.of(task, corpus)
    assert setting.kind == "word by word"
    assert setting.accuracy(method) > 0.7


def test_official_translations_are_taken(task, corpus):
    english = task.test["label"].map({"positive": "great good", "negative": "bad boring"})
    setting = ParallelSetting.of(task, corpus, english)
    assert setting.kind == "official translations"
    assert setting.source.getnnz(axis=1).tolist() == [2] * len(task.test)
