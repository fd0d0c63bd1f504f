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
DAMPING = 2000  # In the level, a word that makes up one in so many of all uses counts half.

# The projection's weights.
DOCUMENTS_A_SUPPORT = 150  # The papers' support of 30 leaves a small pool few pivots.
SUPPORT_RANGE = (5, 30)
SOURCE_FOLDS = 5
TOTAL_C = 2  # C times the number of labelled documents: fine detail does not cross languages.
BIAS_THEMES = 11  # So many themes are taken out.
THEME_DOCUMENTS = 10  # A rarer word is part of no theme.

# The statistics that give the pool's mix. `experiments.words` finds the noises and the attenuation.
STATISTICS = ("level", "skewness", "lean", "agreement")
# How far each lies from what is expected at the true mix. Skewness is shown, and has no say.
STATISTIC_NOISE = (0.05, float("inf"), 0.015, 0.07)
ATTENUATION = 0.75  # Scores are noisier in the target language, which flattens each to this part.
LEAN_STEEPNESS = 1.5
DEGREES_OF_FREEDOM = 4  # Few, so that two statistics can outvote a third.
VIEWS = 16  # Disjoint parts of the vocabulary, which agree where a pool holds several classes.

# The distance between the labelled documents' subject and the pool's.
SUBJECT_WORDS = 200  # So many of the source's commonest words are looked for in the pool.
SUBJECT_TOLERANCE = 3  # A word may be so many times rarer there, before any of it is missing.
# How much flatter the level is, for each unit of that distance. `experiments.subjects` finds it.
SUBJECT_ATTENUATION = 12

# The rates in the target language, and their errors.
GAP_EXPONENT = 0.2  # A gap of g between the classes shrinks by g to this power,
GAP_FLOOR = 0.5  # but keeps at least this part.
SLOPE_DEVIATION = 0.10  # The relative error that is left in that gap.
# In deviations of a score, for each unit of distance. `experiments.subjects` finds it.
TOPIC_SHIFT = 2.1
GIVEN_DEVIATION = 0.005  # The error in a mix that the user gives.
