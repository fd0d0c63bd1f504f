import numpy as np
import pytest

from cltq import DownloadError
from cltq.datasets import WIDE_TASKS, WideTask, load_wide
from cltq.support.downloads import find


def test_collections_are_the_largest_at_each_mix(task):
    two = WideTask("two", "de", task.train, task.test).collections()
    assert [len(c) for c in two] == [316, 375, 600, 375, 316]
    shares = [(c["label"] == "positive").mean() for c in two]
    np.testing.assert_allclose(shares, [0.05, 0.2, 0.5, 0.8, 0.95], atol=0.002)
    three = task.source_pool.assign(label=task.source_pool["domain"]).reset_index(drop=True)
    counts = [
        c.groupby("label").size().tolist() for c in WideTask("", "", three, three).collections()
    ]
    assert counts == [[300] * 3, [900, 300, 300], [100, 300, 100], [100, 100, 300]]


def test_a_changed_file_is_refused(no_data, serve):
    folder = "cardiffnlp/xlm-t/874214d64d96599eb869a033c22ec2cc57d19256/data/sentiment"
    serve(f"{folder}/english/train_text.txt", b"something else")
    with pytest.raises(DownloadError, match="does not match the known hash"):
        load_wide.__wrapped__("tweets/de")


@pytest.mark.skipif(not find("wide/SOURCES.tsv"), reason="the wide benchmark is not at hand")
@pytest.mark.webis
def test_the_real_tasks():
    assert len(WIDE_TASKS) == 27
    for task in map(load_wide, WIDE_TASKS):
        assert set(task.train["label"]) == set(task.target["label"])
        assert task.train["label"].value_counts().max() <= 1000
        assert 35 < task.target["label"].value_counts().min() <= 600, task.name
        assert task.target["text"].is_unique
