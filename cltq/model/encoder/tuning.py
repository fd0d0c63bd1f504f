"""The encoder method's tuned numbers. book/experiments finds them, and a test holds them."""

from cltq.inference import ErrorPrior, ThemePrior

PRIOR = ErrorPrior(
    softening=0.5,
    shift=0.55,
    shift_described=1.1,
    shift_other=1.0,
    misread=0.084,
    confusion=0.59,
    few=11,
)
# The slope and the threshold of a detector that is made from descriptions.
DESCRIBED = (40, 0.22)
# The part of a collection that may look unlike every class, before a warning says so.
UNLIKE = 0.24
# How far checked labels may move each dimension's weight, as a standard deviation.
CORRECTION = 10

THEME_PRIOR = ThemePrior(misread=0.12, few=0.38, below=0.28, above=0.38)
# A clause's logit for a described theme: the intercept, the slope on its nearness to the theme,
# that on its nearness to the nearest rival, and the nearness from which a rival counts.
MENTION = (-5.0, 12.4, 10.1, 0.2)
# How far labelled documents may move each dimension's weight for a theme.
THEME_CORRECTION = 3

# These were chosen after seeing the benchmarks, and by no script.
DETECTOR_C = 10  # scikit-learn's C for one class against the rest,
MULTINOMIAL_C = 3  # and for one classifier of all classes.
FEWEST_EXAMPLES = 3  # A class with fewer is treated as if they described it.
USUAL_SKILL = 0.75  # Youden's index, where no examples measure it.
