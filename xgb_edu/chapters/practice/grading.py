"""Parse and grade a learner's answer, and identify the known mistakes that would produce it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...engine.errors import InputError
from ...formatting.numbers import DEFAULT_DIGITS, ROUND_TRIP_DIGITS, format_number
from ...typed_loss.grammar import normalize_formula, parse_formula

# SymPy is slow to import.
lazy from ...typed_loss.expression import M, Y, build_expression, compile_expression

RELATIVE_TOLERANCE = 0.01  # This allows for rounding in intermediate steps.
ABSOLUTE_TOLERANCE = 0.00501
NEAR_MISS_FACTOR = 4  # An answer within this many tolerances is reported as close.
MAX_ANSWER_LENGTH = 30
# Formulas are compared at these values of y and ŷ, which are non-integers of both signs.
TEST_POINTS = np.meshgrid([-1.7, 0.3, 1.1, 2.9, 7.3], [-3.1, -1.3, -0.4, 0.2, 0.9, 2.3, 4.7])
_DECIMAL = r"\s*([-+]?)\s*([0-9]+\.?[0-9]*|\.[0-9]+)\s*"
_NUMBER = re.compile(rf"{_DECIMAL}(?:/{_DECIMAL}|(%)\s*)?")
_GROUPED_INTEGER = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9,])")


@dataclass(frozen=True)
class Blank:
    """An answer field, which takes a number, a formula or one of `choices`."""

    label: str
    answer: float | str
    mistakes: Mapping[str, float | str] = field(default_factory=dict)  # Maps a diagnosis to its wrong answer.
    choices: tuple[str, ...] = ()
    fixed_tolerance: float | None = None  # Set where the relative tolerance would be too wide.
    is_formula: bool = False  # If true, the answer and the wrong answers are formulas in y and m.

    @property
    def answer_text(self) -> str:
        if isinstance(self.answer, str):
            # A worksheet prints ŷ for m, and superscripts because "^3/2" would read as an exponent of 3/2.
            printable_text = self.answer.replace("m", "ŷ").replace("^2", "²").replace("^3", "³")
            printable_text = printable_text.replace("*", "·").replace("-", "−")
            return printable_text if self.is_formula else self.answer
        sufficient_digits = (
            digits
            for digits in range(DEFAULT_DIGITS, ROUND_TRIP_DIGITS)
            if self.matches_value(float(f"{self.answer:.{digits}g}"), self.answer)
        )
        return format_number(self.answer, next(sufficient_digits, ROUND_TRIP_DIGITS))

    def matches_value(self, response: float | str, value: float | str, tolerance_factor: float = 1) -> bool:
        if isinstance(response, str) or isinstance(value, str):
            return response == value
        return abs(response - value) <= tolerance_factor * self.compute_tolerance(value)

    def compute_tolerance(self, value: float) -> float:
        return self.fixed_tolerance or max(RELATIVE_TOLERANCE * abs(value), ABSOLUTE_TOLERANCE)


class Verdict(StrEnum):
    CORRECT = "right"
    INCORRECT = "wrong"
    UNGRADED = "unread"  # The input is empty or cannot be parsed, and does not count as an attempt.


class Grade(NamedTuple):
    verdict: Verdict
    feedback: str


def parse_number(text: str) -> float:
    """Parse a decimal, fraction or percentage, such as `0.5`, `0,5`, `−1/2` or `50%`."""
    match = _NUMBER.fullmatch(text.translate(str.maketrans(",−–", ".--")))
    if not match or len(text) > MAX_ANSWER_LENGTH:
        raise InputError("Type one number, such as −0.5, −0,5 or −1/2.")
    sign, digits, denominator_sign, denominator_digits, percent = match.groups()
    denominator = (
        float(denominator_sign + denominator_digits) if denominator_digits else 100 if percent else 1
    )
    if denominator == 0:
        raise InputError("The denominator of a fraction cannot be 0.")
    return float(sign + digits) / denominator


def _remove_thousands_separators(text: str, answer: float) -> str:
    """Return `text` without thousands separators, unless a decimal comma gives a magnitude nearer to `answer`."""
    ungrouped_text = _GROUPED_INTEGER.sub(lambda match: match[0].replace(",", ""), text)
    try:
        return min(text, ungrouped_text, key=lambda reading: abs(abs(parse_number(reading)) - abs(answer)))
    except InputError:
        return ungrouped_text


def _is_nearer_to_mistake(response: float | str, mistake: float | str, answer: float | str) -> bool:
    """Return whether `response` is nearer to `mistake` than to `answer`, beyond float32 rounding error."""
    if isinstance(response, str) or isinstance(mistake, str) or isinstance(answer, str):
        return False
    return abs(response - mistake) < abs(response - answer) - 1e-5 * abs(answer)


def evaluate_formula(formula: str, y: ArrayLike, m: ArrayLike) -> NDArray:
    """Evaluate `formula` at `y` and `m`. It is parsed with the typed-loss grammar, and never executed."""
    return compile_expression(build_expression(parse_formula(normalize_formula(formula)), {"y": Y, "m": M}))(
        np.asarray(y), np.asarray(m)
    )


def _create_incorrect_grade(diagnoses: list[str]) -> Grade:
    return Grade(
        Verdict.INCORRECT,
        f"Incorrect. You get this answer if you {', or if you '.join(diagnoses)}."
        if diagnoses
        else "Incorrect.",
    )


def _grade_formula(blank: Blank, text: str) -> Grade:
    try:
        response = evaluate_formula(text, *TEST_POINTS)
    except ValueError as error:
        return Grade(Verdict.UNGRADED, re.sub(r"(?<=[Tt]he )loss", "answer", str(error)))

    def matches_formula(formula: object) -> bool:
        return np.allclose(response, evaluate_formula(str(formula), *TEST_POINTS), rtol=1e-3, atol=1e-9)

    if matches_formula(blank.answer):
        return Grade(Verdict.CORRECT, "Correct.")
    return _create_incorrect_grade(
        [diagnosis for diagnosis, formula in blank.mistakes.items() if matches_formula(formula)]
    )


def grade_answer(blank: Blank, text: str) -> Grade:
    if not text.strip():
        return Grade(Verdict.UNGRADED, "You have not answered yet.")
    if blank.is_formula:
        return _grade_formula(blank, text)
    if not isinstance(blank.answer, str):
        text = _remove_thousands_separators(text, blank.answer)
    try:
        response = text if blank.choices else parse_number(text)
    except ValueError as error:
        return Grade(Verdict.UNGRADED, str(error))
    # Several mistakes can produce the same value, so all of them are reported.
    diagnoses = [
        diagnosis for diagnosis, value in blank.mistakes.items() if blank.matches_value(response, value)
    ]
    if blank.matches_value(response, blank.answer):
        # A mistake's value can also be within the tolerance; the nearer value then decides.
        diagnoses = [
            diagnosis
            for diagnosis in diagnoses
            if _is_nearer_to_mistake(response, blank.mistakes[diagnosis], blank.answer)
        ]
        if not diagnoses:
            return Grade(Verdict.CORRECT, "Correct.")
        decimals = len(re.split("[.,]", text.strip() + ".")[1])
        if not set(text) & set("/%") and abs(float(response) - float(blank.answer)) <= 0.501 / 10**decimals:
            if decimals >= 2:
                return Grade(Verdict.CORRECT, "Correct.")
            return Grade(
                Verdict.UNGRADED,
                "Give two decimal places, because a common mistake leads to nearly the same number.",
            )
    if not diagnoses and blank.matches_value(response, blank.answer, tolerance_factor=NEAR_MISS_FACTOR):
        return Grade(
            Verdict.INCORRECT, "Close. Check the arithmetic, and keep more digits in the intermediate steps."
        )
    return _create_incorrect_grade(diagnoses)
