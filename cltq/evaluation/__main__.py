"""``python -m cltq.evaluation``: recompute the tables in book/results/."""

from cltq.experiments.cli import app

if __name__ == "__main__":
    app()
