"""Precomputed grades, which a static site looks up in place of running the grader."""

from itertools import pairwise
from typing import TypedDict

from .grading import NEAR_MISS_FACTOR, Blank, Grade, Verdict, grade_answer


class GradeLookup(TypedDict):
    label: str
    texts: dict[str, Grade]
    ranges: list[tuple[float | None, Grade]]  # Keyed by upper bound, which is None for the last range.
    otherwise: Grade
    magnitude: float  # The answer's absolute value, which decides whether "1,234" has a decimal comma.


def build_grade_lookup(blank: Blank) -> GradeLookup:
    """Return the grades of `blank` for exact texts, for numeric ranges and for any other input."""
    texts, ranges, magnitude = ["", *blank.choices], [], 0.0
    default_grade = Grade(
        Verdict.UNGRADED, "Grading a formula needs Python. Compare your formula with the worked solution."
    )
    if not isinstance(answer := blank.answer, str):
        magnitude = abs(float(answer))
        values = [answer, *map(float, blank.mistakes.values())]
        intervals = [(value, blank.compute_tolerance(value)) for value in values] + [
            (answer, NEAR_MISS_FACTOR * blank.compute_tolerance(answer))
        ]
        edges = sorted(
            {value + sign * radius for value, radius in intervals for sign in (-1, 1)}
            | {(value + answer) / 2 for value in values}
        )
        sample_values = [edges[0] - 1, *((low + high) / 2 for low, high in pairwise(edges)), edges[-1] + 1]
        ranges = [
            (upper_bound, grade_answer(blank, f"{sample:.12f}"))
            for upper_bound, sample in zip([*edges, None], sample_values, strict=True)
        ]
        # The grade of the rounded answer depends on its number of decimals.
        texts += [
            f"{answer:.{decimals}f}".replace(".", separator) for decimals in range(5) for separator in ".,"
        ]
        default_grade = grade_answer(blank, "?")
    grades = {text: grade_answer(blank, text) for text in texts}
    return {
        "label": blank.label,
        "texts": grades,
        "ranges": ranges,
        "otherwise": default_grade,
        "magnitude": magnitude,
    }
