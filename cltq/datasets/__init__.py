"""Corpora: Webis-CLS-10, the wide benchmark, and a synthetic one that needs no download."""

from cltq.datasets._task import Task, thin
from cltq.datasets.synthetic import make_reviews
from cltq.datasets.webis import DOMAINS, LANGUAGES, has_webis, load_reviews, load_task
from cltq.datasets.wide import DOMAIN_TASKS, WIDE_TASKS, WideTask, load_wide

__all__ = [
    "DOMAINS",
    "DOMAIN_TASKS",
    "LANGUAGES",
    "WIDE_TASKS",
    "Task",
    "WideTask",
    "has_webis",
    "load_reviews",
    "load_task",
    "load_wide",
    "make_reviews",
    "thin",
]
