"""The encoder method's tuned numbers. `cltq.experiments.shifts` finds them, and a test holds them.

A saved model keeps its own, so a change here moves no stored share.
"""

from cltq.inference import ShiftPrior

PRIOR = ShiftPrior(
    midpoint=0.08,
    midpoint_far=0.54,
    midpoint_few=0.88,
    weakness=0.87,
    typical=1.52,
    trust=0.88,
    trust_examples=5.49,
    separation=0.11,
    separation_far=0.29,
    separation_few=0.66,
    shape_documents=100,
    several=2,
)
