"""The functions that SymPy differentiates, each with its derivatives, NumPy implementation and LaTeX.

SymPy's built-in functions are not used, because they evaluate eagerly over the complex numbers:
`exp(999999999*log(2*m))` would take hours. These functions stay unevaluated.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray

type Expr = Any  # SymPy has no type annotations


def _define_function(
    name: str, latex: str, compute: Callable[..., NDArray], *derivatives: Callable[..., Expr]
) -> Any:
    """Create a SymPy function class with one partial derivative per argument.

    `latex` has the placeholders #0 and #1. SymPy sorts terms by `name`, so it affects the displayed formulas.
    """
    members = {
        "latex": latex,
        "compute": staticmethod(compute),
        "fdiff": lambda self, argindex=1: sympy.S.One * derivatives[argindex - 1](*self.args),
        "is_number": False,  # otherwise SymPy evaluates exp(exp(99)) to find its sign
    }
    return type(name, (sympy.Function,), members)


def _format_call_template(name: str) -> str:
    return name + r"\left(#0\right)"


def _compute_zero_derivative(*_: Expr) -> int:
    return 0


def _compute_log_cosh(x: NDArray) -> NDArray:
    # The first form is accurate near zero. The second is valid where cosh would overflow.
    return np.where(np.abs(x) < 20, np.log1p(2 * np.sinh(x / 2) ** 2), np.abs(x) - np.log(2))


Exp: Any = _define_function("Exp", "e^{#0}", np.exp, lambda x: Exp(x))
Log = _define_function("Log", _format_call_template(r"\ln"), np.log, lambda x: 1 / x)
Cosh = _define_function("Cosh", _format_call_template(r"\cosh"), np.cosh, lambda x: Sinh(x))
Sinh: Any = _define_function("Sinh", _format_call_template(r"\sinh"), np.sinh, Cosh)
# The derivative is cosh⁻², because 1 − tanh² would cancel to 0.
Tanh = _define_function("Tanh", _format_call_template(r"\tanh"), np.tanh, lambda x: Cosh(x) ** -2)
AbsoluteValue = _define_function("Size", r"\left|#0\right|", np.abs, lambda x: Sign(x))
Sign: Any = _define_function("Sign", _format_call_template(r"\text{sign}"), np.sign, _compute_zero_derivative)
Power: Any = _define_function(
    "Power", "#0^{#1}", np.power, lambda a, b: b * Power(a, b - 1), lambda a, b: Power(a, b) * Log(a)
)
GreaterEqual = _define_function(
    "AtLeast",
    r"\left[#0 \geq #1\right]",
    lambda a, b: 1.0 * (a >= b),
    _compute_zero_derivative,
    _compute_zero_derivative,
)
LessThan = _define_function(
    "Below",
    r"\left[#0 \lt #1\right]",
    lambda a, b: 1.0 * (a < b),
    _compute_zero_derivative,
    _compute_zero_derivative,
)
Maximum = _define_function("Larger", r"\max\left(#0, #1\right)", np.maximum, GreaterEqual, LessThan)
Minimum = _define_function("Smaller", r"\min\left(#0, #1\right)", np.minimum, LessThan, GreaterEqual)

# Two common compositions overflow in an intermediate result, so each is a single function.
LogCosh = _define_function("LogCosh", _format_call_template(r"\ln\, \cosh"), _compute_log_cosh, Tanh)
Softplus = _define_function(
    "Softplus", r"\ln\left(1 + e^{#0}\right)", lambda x: np.logaddexp(0, x), lambda x: Sigmoid(x)
)
Sigmoid: Any = _define_function(
    "Sigmoid",
    _format_call_template(r"\text{sigmoid}"),
    lambda x: 1 / (1 + np.exp(-x)),
    lambda x: Sigmoid(x) * Sigmoid(-x),
)
# An identity function that wraps the operand of a root, which SymPy would otherwise factorize.
OpaqueGroup = _define_function("Whole", _format_call_template(""), np.positive, lambda _: 1)


def _build_log(x: Expr) -> Expr:
    if isinstance(x, Exp):
        return x.args[0]
    if isinstance(x, Cosh):
        return LogCosh(*x.args)
    return Softplus(*(x - 1).args) if isinstance(x - 1, Exp) else Log(x)


def _wrap_even_function(function: Any) -> Callable[[Expr], Expr]:
    return lambda x: function(-x if x.could_extract_minus_sign() else x)


def build_power(base: Expr, exponent: Expr) -> Expr:
    if not exponent.is_Rational:
        return base if base == 1 else Power(base, exponent)
    if exponent.is_Integer:
        return (base.args[0] if isinstance(base, AbsoluteValue) and exponent.is_even else base) ** exponent
    if base.is_Pow and base.exp.is_even:
        return build_power(AbsoluteValue(base.base), base.exp * exponent)
    return OpaqueGroup(base) ** exponent


FUNCTIONS_BY_NAME: dict[str, Callable[..., Expr]] = {
    "abs": _wrap_even_function(AbsoluteValue),
    "sqrt": lambda x: build_power(x, sympy.S.Half),
    "exp": Exp,
    "log": _build_log,
    "ln": _build_log,
    "cosh": _wrap_even_function(Cosh),
    "sinh": Sinh,
    "tanh": Tanh,
    "max": Maximum,
    "min": Minimum,
}
