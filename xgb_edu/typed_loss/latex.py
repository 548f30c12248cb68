"""LaTeX templates with `$p` for the margin and `$y` for the target. No user text reaches the output."""

import re
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter

from .expression import PREDICTION_ERROR, M, Y
from .functions import Expr, OpaqueGroup, Power

MAX_DENOMINATOR = 12  # a fraction with a larger denominator is printed as a decimal


def to_latex_template(expression: Expr) -> str:
    return _TemplatePrinter({"mul_symbol": "dot", "root_notation": True}).format_argument(expression)


class _TemplatePrinter(LatexPrinter):
    def format_argument(self, expression: Expr) -> str:
        """Format `expression` for a context that needs no enclosing parentheses."""
        return "$p - $y" if expression == PREDICTION_ERROR else self._print(expression)

    def _as_ordered_terms(self, expr: Expr, order: Any = None) -> list[Expr]:
        return sorted(
            super()._as_ordered_terms(expr, order), key=lambda term: term.could_extract_minus_sign()
        )

    def _print_Symbol(self, expr: Expr, style: str = "plain") -> str:
        return {Y: "$y", M: "$p", PREDICTION_ERROR: r"\left($p - $y\right)"}[expr]

    def _print_Rational(self, expr: Expr) -> str:
        return (
            super()._print_Rational(expr) if expr.q <= MAX_DENOMINATOR else self._print(sympy.Float(expr, 7))
        )

    def _print_Mul(self, expr: Expr) -> str:
        factor, remaining_factors = expr.as_coeff_Mul()
        if factor.is_Rational and factor.q > MAX_DENOMINATOR:
            expr = sympy.Mul(sympy.Float(factor, 7), *sympy.Mul.make_args(remaining_factors), evaluate=False)
        return (
            super()
            ._print_Mul(expr)
            .replace(
                rf"\frac{{{self._print(PREDICTION_ERROR)}}}",
                rf"\frac{{{self.format_argument(PREDICTION_ERROR)}}}",
            )
        )

    def _print_Pow(self, expr: Expr) -> str:
        if expr.exp.is_negative:
            return rf"\frac{{1}}{{{self.format_argument(expr.base**-expr.exp)}}}"
        if isinstance(expr.base, OpaqueGroup) and expr.exp == sympy.S.Half:
            return rf"\sqrt{{{self.format_argument(expr.base.args[0])}}}"
        return self._format_power(
            expr.base, expr.exp if expr.exp.q <= MAX_DENOMINATOR else self._print(expr.exp)
        )

    def _format_power(self, base: Expr, exponent: object) -> str:
        base = base.args[0] if isinstance(base, OpaqueGroup) else base
        text = self._print(base)
        is_atomic = (
            base.is_Symbol or (base.is_Integer and base >= 0) or (base.is_Function and not text.endswith("}"))
        )
        return f"{text}^{{{exponent}}}" if is_atomic else rf"\left({text}\right)^{{{exponent}}}"

    def _print_Function(self, expr: Expr, exp: Any = None) -> str:
        if isinstance(expr, Power):
            return self._format_power(expr.args[0], self.format_argument(expr.args[1]))
        return re.sub(
            r"#(\d)", lambda placeholder: self.format_argument(expr.args[int(placeholder[1])]), expr.latex
        )
