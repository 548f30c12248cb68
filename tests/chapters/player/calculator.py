"""Evaluate a displayed formula from its LaTeX alone."""

import re

import numpy as np
import pytest

FUNCTIONS = {
    "exp": np.exp,
    "ln": np.log,
    "sqrt": np.sqrt,
    "ratio": np.divide,
    "log_ratio": lambda a, b: np.log(a / b),
}
REPLACEMENTS = (
    ("e^", "exp"),
    ("^", "**"),
    (r"\cdot", "*"),
    (r"\times", "*"),
    ("} (", "}*("),
    ("2(", "2*("),
    (r" \left[", "*("),
    (r"\right]", ")"),
    (r"\left", ""),
    (r"\right", ""),
    (r"\ln\frac", "log_ratio"),
    (r"\frac", "ratio"),
    (r"\tfrac", "ratio"),
    ("}{", ","),
    ("\\", ""),
    ("{", "("),
    ("}", ")"),
)


def remove_separators(latex):
    return re.sub(r"(?<=\d)(,|\{,\})(?=\d{3})", "", latex)


def evaluate_latex(latex):
    text = re.sub(r"\\text\{([^{}]*)\}", r"(\1)", latex).replace("−", "-")
    text = remove_separators(text)
    text = re.sub(r"\|(.*?)\|", r"abs(\1)", text)
    for old, new in REPLACEMENTS:
        text = text.replace(old, new)
    return eval(text, dict(FUNCTIONS))


def check_formula(formula):
    """Assert that every intermediate expression equals the result, and return their number."""
    *expressions, result = re.split(
        r" = | \\approx ", formula.numbers.split(r" \qquad")[0].removesuffix(" < 0")
    )
    for expression in expressions:
        # Four digits of the result, unless its terms cancel down to the last digit of a float32.
        rounding_error = 2e-7 * max(map(float, re.findall(r"[\d.]+", remove_separators(expression))))
        expected = pytest.approx(evaluate_latex(result), rel=1.1e-3, abs=min(rounding_error, 1))
        assert evaluate_latex(expression) == expected, formula
    return len(expressions)
