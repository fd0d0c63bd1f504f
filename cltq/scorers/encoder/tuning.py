"""The encoder method's tuned numbers. `cltq.experiments.shifts` finds them, and a test holds them.

A saved model keeps its own, so a change here moves no stored share.
"""

from cltq.inference import ShiftPrior

PRIOR = ShiftPrior(
    midpoint=0.06,
    midpoint_far=0.3,
    midpoint_few=0.9,
    weakness=1.0,
    typical=2.2,
    trust=0.8,
    trust_examples=10,
    separation=0.1,
    separation_far=0.25,
    separation_few=0.6,
    shape_documents=150,
    several=1.5,
)
