"""Conversion of a validated syntax tree to a SymPy expression, and of that to a NumPy function."""

import ast
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce

import numpy as np
import sympy
from numpy.typing import NDArray

from ..engine.errors import InputError
from .functions import FUNCTIONS_BY_NAME, Expr, build_power
from .grammar import MAX_EXPONENT

Y, M, PREDICTION_ERROR = sympy.symbols("y m r")  # the prediction error r is m − y
MAX_BIT_LENGTH = 300  # of the numerator or denominator of a rational number

_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}


def build_expression(node: ast.expr, variables: Mapping[str, Expr]) -> Expr:
    """Convert `node`, validating each subexpression first, because SymPy would evaluate 9^9^9 exactly."""
    expression = _convert_node(node, variables)
    if expression.has(sympy.zoo, sympy.nan):
        raise InputError("The loss divides by zero.")
    for subexpression in expression.atoms(sympy.Pow):
        _validate_exponent(subexpression.exp)
    if any(
        max(abs(number.p), number.q).bit_length() > MAX_BIT_LENGTH
        for number in expression.atoms(sympy.Rational)
    ):
        raise InputError("A constant in the loss evaluates to a number with too many digits.")
    return expression


def _convert_node(node: ast.expr, variables: Mapping[str, Expr]) -> Expr:
    match node:
        case ast.Constant(int() | float() as value):
            return sympy.Rational(*Fraction(repr(value)).as_integer_ratio())  # so that 0.1 is one tenth
        case ast.Name(name):
            return variables[name]
        case ast.UnaryOp(sign, operand):
            return build_expression(operand, variables) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left, ast.Pow(), right):
            return build_power(
                build_expression(left, variables), _validate_exponent(build_expression(right, variables))
            )
        case ast.BinOp(left, operation, right):
            return _OPERATORS[type(operation)](
                build_expression(left, variables), build_expression(right, variables)
            )
        case ast.Call(ast.Name(name), arguments):
            return FUNCTIONS_BY_NAME[name](*(build_expression(argument, variables) for argument in arguments))
    raise AssertionError(f"parse_formula should have rejected the node {ast.dump(node)}.")


def _validate_exponent(exponent: Expr) -> Expr:
    if exponent.is_Rational and abs(exponent) > MAX_EXPONENT:
        raise InputError(
            f"An exponent in the loss evaluates to {float(exponent):g}; the limit is ±{MAX_EXPONENT}."
        )
    return exponent


def compile_expression(expression: Expr) -> Callable[[NDArray, NDArray], NDArray]:
    """Return a float64 function of y and m. Unlike `lambdify`, this generates and runs no source code."""
    value_indices = {Y: 0, M: 1, PREDICTION_ERROR: 2}
    steps: list[tuple[Callable[..., NDArray], list[int]]] = []

    def compile_node(subexpression: Expr) -> int:
        if subexpression not in value_indices:  # a repeated subexpression is computed once
            input_indices = [compile_node(argument) for argument in subexpression.args]
            value_indices[subexpression] = len(value_indices)
            steps.append((_select_operation(subexpression), input_indices))
        return value_indices[subexpression]

    result_index = compile_node(expression)

    def evaluate_expression(y: NDArray, m: NDArray) -> NDArray:
        with np.errstate(all="ignore"):  # `ValidatingLoss` reports the row of a non-finite result
            errors = np.subtract(m, y, dtype=float)
            values = [np.asarray(y, float), np.asarray(m, float), errors]
            for operation, input_indices in steps:
                values.append(operation(*[values[index] for index in input_indices]))
        return np.broadcast_to(values[result_index], errors.shape)

    return evaluate_expression


def _select_operation(subexpression: Expr) -> Callable[..., NDArray]:
    if subexpression.is_Number:
        number = np.array(float(subexpression))
        return lambda: number
    if subexpression.is_Add or subexpression.is_Mul:
        combine = np.add if subexpression.is_Add else np.multiply
        return lambda *values: reduce(combine, values)
    return np.power if subexpression.is_Pow else subexpression.compute
