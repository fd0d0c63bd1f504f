"""The command behind ``make results``, ``make benchmark`` and ``make scale``."""

import platform
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer
from joblib import cpu_count, parallel_config

from experiments import (
    benchmark,
    beyond,
    breakdowns,
    mishaps,
    open_benchmark,
    reproduction,
    review_benchmark,
    scale,
    simulations,
    subjects,
    wide,
    words,
)
from experiments.runner import write_table

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
_RESULTS = Path("book/results")
_FEATURES = ("avx2", "avx512f", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_int8")


def _machine() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.machine()
    flags = next((line.split() for line in lines if line.startswith("flags")), [])
    features = " ".join(f for f in _FEATURES if f in flags) or "none known"
    system = f"{platform.system()}; cores: {cpu_count()}"
    return f"Webis-CLS-10; {processor}, features: {features}; {system}"


@app.command("results")
def _results(
    names: Annotated[list[str] | None, typer.Argument(help="The tables; all by default.")] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, help="QuaNet's seeds; the paper has 10.")
    ] = None,
    jobs: int = -1,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    out: Path = _RESULTS,
    scratch: Path = Path("_build/cells"),
) -> None:
    """Run the experiments. An interrupted run goes on from the cells that it left in --scratch."""
    modules = beyond, words, subjects, wide, open_benchmark, review_benchmark
    modules += breakdowns, simulations, mishaps
    later = (e for module in modules for e in module.experiments())
    experiments = {e.name: e for e in (*reproduction.experiments(seeds), *later)}
    if unknown := set(names or ()) - set(experiments):
        raise typer.BadParameter(f"{min(unknown)!r} is not one of {', '.join(experiments)}.")
    chosen = [experiments[name] for name in names or experiments]
    with ExitStack() as stack:
        if scheduler:
            from distributed import Client

            stack.enter_context(Client(scheduler))
            stack.enter_context(parallel_config(backend="dask"))
        for experiment in chosen:
            experiment.run(out, scratch, jobs)
    for folder in {experiment.folder(scratch) for experiment in chosen}:
        shutil.rmtree(folder)


@app.command("benchmark")
def _speed(
    out: Path = _RESULTS,
) -> None:
    """Time each kind of work beside its baseline."""
    table = benchmark.speed()
    write_table(
        table,
        out / "speed.csv",
        _machine(),
        ("quapy", "ctranslate2", "sentence-transformers", "torch"),
    )
    print(table.to_string(index=False))


@app.command("scale")
def _large(out: Path = _RESULTS) -> None:
    """Measure time and memory on up to a million reviews."""
    table = scale.scale()
    write_table(table, out / "scale.csv", _machine())
    print(table.to_string(index=False))


if __name__ == "__main__":
    app()
