"""List every candidate split of a node, and decide whether a student's split is one of the best."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .cases import Case
from .rules import Rules
from .values import TOLERANCE, MismatchError, format_value, is_close, read_numbers


class Candidate(NamedTuple):
    feature: int
    threshold: float
    missing_go_left: bool
    left: NDArray  # The mask of the rows that go left.
    gain: float
    is_allowed: bool  # By min_child_weight.
    is_optional: bool  # It only separates missing from present values, which a student need not try.


def _partition_rows(rules: Rules, column: NDArray, threshold: float, missing_go_left: bool) -> NDArray:
    return np.where(np.isnan(column), missing_go_left, rules.goes_left(column, threshold))


def _generate_partitions(rules: Rules, column: NDArray) -> Iterator[tuple[float, bool, NDArray, bool]]:
    """Yield (threshold, missing_go_left, left, is_optional), in the order in which XGBoost breaks ties."""
    is_missing = np.isnan(column)
    if rules.separates_equal_values:
        ranks = np.argsort(np.argsort(column, kind="stable"))
        yield from ((np.nan, False, ranks < count, False) for count in range(1, len(column)))
        return
    values = np.unique(column[~is_missing])
    thresholds = ((values[:-1] + values[1:]) / 2)[slice(*rules.threshold_range)][::-1].tolist()
    for missing_go_left in rules.missing_directions if is_missing.any() else (False,):
        for threshold in thresholds:
            yield (
                threshold,
                missing_go_left,
                _partition_rows(rules, column, threshold, missing_go_left),
                False,
            )
        if is_missing.any() and len(values):
            threshold = values[0] - 1 if missing_go_left else values[-1] + 1
            yield threshold, missing_go_left, is_missing == missing_go_left, True


class NodeSearch:
    """The candidates for the rows `X`, `g` and `h` of `case`."""

    def __init__(self, rules: Rules, case: Case) -> None:
        self.rules, self.X, self.g, self.h = rules, case["X"], case["g"], case["h"]
        g, h, child_weights = case["g"], rules.get_hessians(case["h"]), rules.get_child_weights(case["h"])
        terms, self.candidates = np.array([g, h, child_weights]), []
        for feature in range(self.X.shape[1])[slice(*rules.feature_range)]:
            for threshold, missing_go_left, left, is_optional in _generate_partitions(
                rules, self.X[:, feature]
            ):
                (G_left, H_left, left_weight), (G_right, H_right, right_weight) = terms @ left, terms @ ~left
                gain = rules.compute_split_gain(G_left, H_left, G_right, H_right, case["reg_lambda"])
                is_allowed = rules.allows_children(left_weight, right_weight, case["min_child_weight"])
                self.candidates.append(
                    Candidate(feature, threshold, missing_go_left, left, gain, is_allowed, is_optional)
                )
        required = [item for item in self.candidates if item.is_allowed and not item.is_optional]
        self.max_gain = max((candidate.gain for candidate in required), default=-np.inf)
        # A gain is a difference of scores, so its rounding error depends on their size.
        self.magnitude = 0.1 + np.abs(g).sum() ** 2 / (h.sum() + case["reg_lambda"])
        self.tolerance = TOLERANCE * (self.magnitude + max(self.max_gain, 0))
        self.allows_leaf = not required or self.max_gain <= rules.min_gain + self.tolerance
        tied = (item for item in required if item.gain >= self.max_gain - 1e-9 * self.magnitude)
        self.best = next(tied, None) if self.max_gain > rules.min_gain + 1e-9 else None

    def find_candidate(self, feature: Any, threshold: Any, missing_go_left: bool = False) -> Candidate | None:
        """Return the candidate that divides the rows as the student's split does."""
        numbers = read_numbers([feature, threshold], (2,))
        if numbers is None or numbers[0] not in range(self.X.shape[1]):
            return None
        left = _partition_rows(self.rules, self.X[:, int(numbers[0])], numbers[1], missing_go_left)
        matches = (
            item for item in self.candidates if item.feature == numbers[0] and (item.left == left).all()
        )
        return next(matches, None)

    def describe_error(self, candidate: Candidate | None) -> str:
        """Return why `candidate` is not a best split, or an empty string if it is one."""
        if candidate is None:
            return "Your feature and threshold do not divide the rows in two by row[feature] < threshold."
        if not candidate.is_allowed:
            return "On one side of your split, h sums to less than min_child_weight."
        gain_text = format_value(candidate.gain * self.rules.gain_scale)
        if candidate.gain < self.max_gain - self.tolerance and self.best:
            best_gain_text = format_value(self.max_gain * self.rules.gain_scale)
            return f"The true gain of your split is {gain_text}, and the best gain is {best_gain_text}."
        if candidate.gain < max(self.rules.min_gain, self.max_gain) - self.tolerance:
            return f"The true gain of your split is {gain_text}, which is not positive."
        return ""


def verify_split(rules: Rules, case: Case, actual: Any, length: int = 3) -> None:
    """Verify a tuple of `length` 3 or, with missing_go_left, 4."""
    search = NodeSearch(rules, case)
    best = search.best
    expected = format_value(
        best and (best.feature, best.threshold, best.gain * rules.gain_scale, best.missing_go_left)[:length]
    )
    if actual is None:
        if not search.allows_leaf:
            raise MismatchError(expected, actual, "An allowed split has a positive gain.")
        return
    numbers = read_numbers(actual, (length,))
    if numbers is None:
        raise MismatchError(expected, actual, f"The result must be None or a tuple of {length} values.")
    if rules.separates_equal_values:  # No threshold describes such a split, so only the gain is compared.
        if not is_close(numbers[2], search.max_gain * rules.gain_scale, search.magnitude):
            raise MismatchError(expected, actual)
        return
    candidate = search.find_candidate(numbers[0], numbers[1], bool(numbers[3:].any()))
    reason = search.describe_error(candidate)
    if reason or candidate is None:
        raise MismatchError(expected, actual, reason)
    if not is_close(numbers[2], candidate.gain * rules.gain_scale, search.magnitude):
        raise MismatchError(expected, actual, "Your split is a best one, but that is not its gain.")
