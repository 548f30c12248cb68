"""Symbolic differentiation of a loss formula with SymPy."""

import ast
import math

import sympy

from ..engine.errors import InputError
from .compiled import ZERO_HESSIAN_MESSAGE, CompiledExpression
from .expression import PREDICTION_ERROR, M, Y, build_expression, compile_expression
from .functions import Expr, OpaqueGroup, Sign
from .latex import to_latex_template

# Sizes count every number, name and operation. A derivative's cost grows with the size of its source.
MAX_NODE_COUNTS = {"formula": 80, "g": 200, "h": 800}
MAX_NODES_TO_SIMPLIFY = 90
MAX_TERMS_TO_EXPAND = 40


def differentiate_loss(tree: ast.expr) -> tuple[CompiledExpression, CompiledExpression, CompiledExpression]:
    """Return the compiled loss, gradient g and Hessian h."""
    margin_form = _validate_size(build_expression(tree, {"y": Y, "m": M}), "formula")
    if not margin_form.has(M):
        raise InputError("The loss does not depend on the margin m, so no tree could lower it.")
    # Most losses depend only on m − y. One symbol for it gives shorter and more accurate derivatives.
    error_form = build_expression(tree, {"y": M - PREDICTION_ERROR, "m": M})
    loss, variable = (margin_form, M) if error_form.has(M) else (error_form, PREDICTION_ERROR)
    g = _simplify_expression(_validate_size(loss.diff(variable), "g"))
    h = _simplify_expression(_validate_size(g.diff(variable), "h"))
    if h == 0:
        raise InputError(f"This loss has h = 0 everywhere. {ZERO_HESSIAN_MESSAGE}")
    return (
        CompiledExpression(compile_expression(loss), to_latex_template(margin_form)),
        CompiledExpression(compile_expression(g), to_latex_template(g)),
        CompiledExpression(compile_expression(h), to_latex_template(h)),
    )


def _count_nodes(expression: Expr) -> int:
    return 1 + sum(map(_count_nodes, expression.args))


def _validate_size(expression: Expr, name: str) -> Expr:
    if _count_nodes(expression) > MAX_NODE_COUNTS[name]:
        raise InputError(
            f"The loss is too complicated: its {name} has {_count_nodes(expression):,} nodes, "
            f"and the limit is {MAX_NODE_COUNTS[name]}."
        )
    return expression


def _simplify_expression(expression: Expr) -> Expr:
    """Combine `expression` over one denominator if that is shorter, to avoid cancellation in floats.

    SymPy's `simplify` would do more, but its running time is unbounded.
    """
    expression = expression.replace(_is_squared_sign, lambda _: sympy.S.One)
    if (
        _count_nodes(expression) > MAX_NODES_TO_SIMPLIFY
        or _estimate_term_count(expression) > MAX_TERMS_TO_EXPAND
    ):
        return expression
    numerator, denominator = sympy.fraction(sympy.together(expression))
    if _estimate_term_count(numerator) > MAX_TERMS_TO_EXPAND:
        return expression
    return min(
        expression, sympy.factor_terms(_unwrap_groups(numerator).expand()) / denominator, key=_count_nodes
    )


def _is_squared_sign(expression: Expr) -> bool:
    return expression.is_Pow and isinstance(expression.base, Sign) and bool(expression.exp.is_even)


def _unwrap_groups(expression: Expr) -> Expr:
    """Remove each `OpaqueGroup` that is no longer under a root."""
    if isinstance(expression, OpaqueGroup):
        return expression.args[0]
    return (
        expression.func(*map(_unwrap_groups, expression.args))
        if expression.is_Add or expression.is_Mul
        else expression
    )


def _estimate_term_count(expression: Expr) -> int:
    """Return an upper bound on the number of terms after expansion."""
    if expression.is_Pow:
        return min(_estimate_term_count(expression.base), 1000) ** min(math.ceil(abs(expression.exp)), 10)
    counts = [_estimate_term_count(argument) for argument in expression.args]
    return math.prod(counts) if expression.is_Mul else sum(counts) or 1
