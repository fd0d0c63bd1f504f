import joblib
import pandas as pd
from distributed import Client, LocalCluster, get_task_stream

from cltq.support import checks
from experiments.runner import Experiment


def test_dask_gives_the_same_results(model, multilingual, task, tmp_path, monkeypatch):
    def cell(n):
        return pd.DataFrame({"share": model.predict(task.test["text"][:n])})

    def run(folder, n_jobs):
        experiment = Experiment("shares", cell, [{"n": n} for n in (100, 200, 300)])
        table = experiment.run(folder, folder, n_jobs).read_text()
        models = [m.set_params(n_jobs=n_jobs) for m in (model, multilingual)]
        return table, pd.concat(m.estimate(iter(task.test["text"])).to_frame() for m in models)

    monkeypatch.setattr(checks, "_CHUNK_DOCUMENTS", 100)
    monkeypatch.setenv("CLTQ_CACHE", str(tmp_path))  # For the workers, which encode afresh.
    table, estimate = run(tmp_path / "here", 1)
    with (
        LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster),
        get_task_stream() as stream,
        joblib.parallel_config(backend="dask"),
    ):
        remote_table, remote_estimate = run(tmp_path / "there", -1)
    assert remote_table == table
    assert remote_estimate.equals(estimate)
    assert len(stream.data) >= 13
