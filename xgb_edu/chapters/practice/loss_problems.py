"""Problems that ask for g and h of a loss that the course does not derive."""

from collections.abc import Callable
from fractions import Fraction
from random import Random
from typing import NamedTuple

import numpy as np

from ...formatting.latex import Formula, to_latex
from ...formatting.numbers import format_number
from ...rendering.row_formulas import build_loss_formulas
from ...typed_loss import parse_loss
from .grading import Blank, evaluate_formula
from .problem import Problem
from .tables import ProblemId

WRONG_SIGN = "make a sign error (differentiate with respect to ŷ, not y)"
NO_CHAIN_RULE = "omit the chain rule's factor, the derivative of the inner function"
FIRST_DERIVATIVE_ONLY = "differentiate only once"


class LossFamily(NamedTuple):
    """Formulas in the learner's input syntax. `g` and `h` are simplified, as answer keys print them."""

    loss: str
    g: str
    h: str
    g_without_chain_rule: str
    rule: str


def _format_product(coefficient: Fraction, factor: str) -> str:
    numerator = factor if coefficient.numerator == 1 else f"{coefficient.numerator}*{factor}"
    return numerator if coefficient.is_integer() else f"{numerator}/{coefficient.denominator}"


# Each function takes the loss's constant.
LOSS_FAMILIES: tuple[Callable[[int], LossFamily], ...] = (
    lambda a: LossFamily(
        f"(y - {a}*m)^2",
        f"{2 * a}*({a}*m - y)",
        f"{2 * a**2}",
        f"2*(y - {a}*m)",
        "The derivative of u² is 2u times the derivative of u.",
    ),
    lambda a: LossFamily(
        f"(y - m)^4/{a}",
        _format_product(Fraction(4, a), "(m - y)^3"),
        _format_product(Fraction(12, a), "(m - y)^2"),
        f"4*(y - m)^3/{a}",
        "Apply the power rule, and multiply by the derivative of y − ŷ, which is −1.",
    ),
    lambda a: LossFamily(
        f"exp({a}*m) - y*m",
        f"{a}*exp({a}*m) - y",
        f"{a**2}*exp({a}*m)",
        f"exp({a}*m) - y",
        "The derivative of exp(u) is exp(u) times the derivative of u.",
    ),
    lambda a: LossFamily(
        f"y*exp(-m) + {a}*m",
        f"{a} - y*exp(-m)",
        "y*exp(-m)",
        f"{a} + y*exp(-m)",
        "The derivative of exp(u) is exp(u) times the derivative of u, and the derivative of −ŷ is −1.",
    ),
    lambda a: LossFamily(
        f"sqrt({a} + (y - m)^2)",
        f"(m - y)/sqrt({a} + (y - m)^2)",
        f"{a}/({a} + (y - m)^2)^1.5",
        f"1/(2*sqrt({a} + (y - m)^2))",
        "The derivative of sqrt(u) is the derivative of u divided by 2 sqrt(u). For h, use the quotient rule.",
    ),
    lambda a: LossFamily(
        f"log({a} + exp(m)) - y*m",
        f"exp(m)/({a} + exp(m)) - y",
        f"{a}*exp(m)/({a} + exp(m))^2",
        f"1/({a} + exp(m)) - y",
        "The derivative of ln u is the derivative of u divided by u. For h, use the quotient rule.",
    ),
)


def build_derivative_problem(problem_id: ProblemId) -> Problem:
    rng = Random(problem_id.key)
    a, y, m = rng.randint(2, 5), rng.randint(1, 3), rng.choice((0.25, 0.5, 0.75))
    family = LOSS_FAMILIES[problem_id.seed % len(LOSS_FAMILIES)](a)
    loss = parse_loss(family.loss)
    L, *derivatives = build_loss_formulas(loss)
    g, h = (float(part.evaluate(np.array(y), np.array(m))) for part in (loss.g, loss.h))
    solutions = {
        "g": (family.g, g, {WRONG_SIGN: f"-({family.g})", NO_CHAIN_RULE: family.g_without_chain_rule}),
        "h": (family.h, h, {WRONG_SIGN: f"-({family.h})", FIRST_DERIVATIVE_ONLY: family.g}),
    }
    point = f"y = {y} and ŷ = {format_number(m)}"
    return Problem(
        ["XGBoost needs only a loss's gradient and Hessian to train with it. Consider this loss:", L],
        [],
        f"Derive g and h, the first and second derivatives of L with respect to ŷ. Then evaluate them at {point}.",
        [
            *(
                Blank(name, formula, mistakes, is_formula=True)
                for name, (formula, _, mistakes) in solutions.items()
            ),
            *(
                Blank(
                    f"Value of {name}",
                    value,
                    {
                        mistake: float(evaluate_formula(wrong_formula, y, m))
                        for mistake, wrong_formula in mistakes.items()
                    },
                )
                for name, (_, value, mistakes) in solutions.items()
            ),
        ],
        f"Treat y as a constant. {family.rule}",
        [
            family.rule,
            *derivatives,
            f"At {point}:",
            Formula("", rf"g = {to_latex(g)} \qquad h = {to_latex(h)}"),
        ],
        instructions="Type the letter m in place of ŷ. For example, type 7ŷ² + exp(ŷ) as 7*m^2 + exp(m). "
        "Any equivalent formula is accepted.",
    )
