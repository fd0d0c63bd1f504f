"""The word method's tuned numbers, part by part. book/reference/method.md says how each is used."""

# Saved models score by these, so a change to one needs a new format.
HASH_BUCKETS = 4  # A hash puts each document in one, to be scored by what the others taught.
LENGTH_OFFSET = 10  # Words added to a document's length, before its root is taken.
SKETCH_DIMENSIONS = 48

# The dictionary's weights.
FEWEST_DOCUMENTS = 3  # A rarer source word has no polarity.
POLARITY_DOCUMENTS = 8  # Neutral documents added to each word.
POLARITY_EVIDENCE = 4  # The chi-square at which a word keeps half its polarity.
TRUSTED_EXCESS = 1.5  # How much commoner than its source words a translation may be.
OTHER_SENSES = 0.15  # The part of a translation's uses that is taken to be neutral.
DAMPING = 2000  # In the level clue, a word with this share⁻¹ of all uses counts half.

# The projection's weights.
DOCUMENTS_A_SUPPORT, SUPPORT_RANGE = 150, (5, 30)  # The papers' 30 leaves a small pool few pivots.
SOURCE_FOLDS = 5
TOTAL_C = 2  # C times the number of labelled documents: fine detail does not cross languages.
BIAS_THEMES, THEME_DOCUMENTS = 11, 10  # The themes that are taken out, and their rarest words.

# The clues to the pool's mix. `experiments.words` finds the noises and the fading.
CLUES = ("level", "skewness", "lean", "agreement")
# How far each strays from what is expected at the true mix. Skewness is shown, and has no say.
CLUE_NOISE = (0.05, float("inf"), 0.015, 0.07)
FADING = 0.75  # Scores are noisier in the target language, which flattens every clue to this part.
LEAN_STEEPNESS = 1.5
DEGREES_OF_FREEDOM = 4  # Few, so that two clues can outvote a stray third.
VIEWS = 16  # Disjoint parts of the vocabulary, which agree where a pool holds several classes.

# The rates in the target language, and their errors.
GAP_EXPONENT, GAP_FLOOR = 0.2, 0.5  # A gap of g between the classes shrinks by g to this power.
SLOPE_DEVIATION = 0.10  # The relative error that is left in that gap.
# In deviations of a score, for each unit of distance. `experiments.subjects` finds it.
TOPIC_SHIFT = 2.1
GIVEN_DEVIATION = 0.005  # The error in a mix that the user gives.
