"""The dataset of every scene in the chapter.

No two candidates tie for a stump's split in the first `ROUND_COUNT` rounds, so scikit-learn builds the same stumps.
"""

import numpy as np

X = np.column_stack([np.arange(1.0, 13), [9, 3, 4, 6, 7, 2, 8, 10, 5, 12, 1, 11]])
Y = np.array([0.0, 0, 0, 1, 0, 0, 1, 1, 0, 1, 1, 1])
SIGNS = 2 * Y - 1  # AdaBoost's targets, −1 and +1.
FEATURE_NAMES = ("x₁", "x₂")
ROUND_COUNT = 6
