"""The encoder method's tuned numbers. book/experiments finds them, and a test holds them.

A saved model keeps its own, so a change here moves no stored share.
"""

from cltq.inference import CountPrior, ShiftPrior

PRIOR = ShiftPrior(
    midpoint=0.14,
    midpoint_far=0.48,
    midpoint_few=0.93,
    weakness=0.81,
    typical=1.37,
    trust=0.84,
    trust_examples=5.42,
    separation=0.02,
    separation_far=0.38,
    separation_few=0.62,
    shape_documents=100,
    several=2,
    milder=0.25,
)
COUNT_PRIOR = CountPrior(
    shift=0.41, shift_few=1.4, shift_other=0.64, shift_described=1.7, strays=0.0051, rates=0.42
)
# The slope and the threshold of a detector that is made from descriptions.
DESCRIBED = (40, 0.2)
# The part of a collection that may look unlike every class, before a warning says so.
UNLIKE = 0.24
# How far checked labels may move the logits' scale, their intercepts, and each dimension's weight.
LESSON = (0.3, 1.5, 5)

# These two were chosen, and not tuned.
FEWEST_EXAMPLES = 3  # A class with fewer is treated as if they described it.
USUAL_SKILL = 0.75  # Youden's index, where no examples measure it.
