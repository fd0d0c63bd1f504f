"""The encoder method's tuned numbers. book/experiments finds them, and a test holds them.

A saved model keeps its own, so a change here moves no stored share.
"""

from cltq.inference import CountPrior

PRIOR = CountPrior(
    good_skill=0.7,
    shift=0.41,
    shift_far=0.5,
    shift_few=1.4,
    shift_other=0.64,
    shift_described=1.7,
    misread=0.0051,
    confusion=0.42,
)
# scikit-learn's C for one classifier of all classes.
MULTINOMIAL_C = 3
# The slope and the threshold of a detector that is made from descriptions.
DESCRIBED = (40, 0.2)
# The part of a collection that may look unlike every class, before a warning says so.
UNLIKE = 0.24
# How far checked labels may move each dimension's weight, as a standard deviation.
CORRECTION = 5

# These were chosen, and not tuned.
DETECTOR_C = 10  # scikit-learn's C for one class against the rest.
FEWEST_EXAMPLES = 3  # A class with fewer is treated as if they described it.
USUAL_SKILL = 0.75  # Youden's index, where no examples measure it.
