"""What chapters load. For most of them, this takes longer than all that they then do."""

import gc

import IPython  # noqa: F401
import nbformat  # noqa: F401
import seaborn  # noqa: F401
import sentence_transformers  # noqa: F401

import cltq

cltq.datasets.make_reviews(size=10).corpus()  # Unpacks the English and German word lists.
gc.freeze()  # Or the collector of each forked process would copy all of it.
