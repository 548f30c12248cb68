"""The result of compiling a formula, and the error text that compilation and training share."""

from collections.abc import Callable
from typing import NamedTuple

from numpy.typing import NDArray

ZERO_HESSIAN_MESSAGE = (
    "A leaf's optimal weight, −G / (H + λ), is the lowest point of a parabola, and with H = 0 the loss gives a straight "
    "line instead, which has no lowest point: only λ would set the step, and min_child_weight, a floor on H, would "
    "bar every split. Use a loss that curves, such as pseudo-Huber, sqrt(1 + (y - m)^2) - 1, which is a rounded "
    "absolute error."
)


class CompiledExpression(NamedTuple):
    """The loss or one of its derivatives."""

    evaluate: Callable[[NDArray, NDArray], NDArray]  # takes y and the margin
    latex: str  # a template with the placeholders $y and $p
