"""The grammar of loss formulas. Formulas arrive in URLs, so they are parsed and never executed."""

import ast
import re

from ..engine.errors import InputError

MAX_FORMULA_LENGTH = 200
MAX_NESTING_DEPTH = 16
MAX_NUMBER = 1e12
MAX_EXPONENT = 12
VARIABLES = ("y", "m")
FUNCTION_ARITIES = {
    "abs": 1,
    "sqrt": 1,
    "exp": 1,
    "log": 1,
    "ln": 1,
    "cosh": 1,
    "sinh": 1,
    "tanh": 1,
    "max": 2,
    "min": 2,
}
SYNTAX_HINT = f"Use numbers, y, m, + - * / ^, parentheses and the functions {', '.join(FUNCTION_ARITIES)}."

_UNICODE_TO_ASCII = str.maketrans({"−": "-", "×": "*", "·": "*", "²": "^2", "³": "^3", "ŷ": "m"})
_NUMBER_OR_NAME_PATTERN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|([A-Za-z]\w*)")


def normalize_formula(text: object) -> str:
    """Return `text` on one line, validated to hold only known names, digits, punctuation and operators."""
    if not isinstance(text, str):
        raise InputError(f"The loss must be text, such as (y - m)^2; got {text!r:.40}.")
    # Extra whitespace is allowed, but a very long `text` is rejected before it is normalized.
    if (
        len(text) > 10 * MAX_FORMULA_LENGTH
        or len(formula := _normalize_characters(text)) > MAX_FORMULA_LENGTH
    ):
        raise InputError(f"The loss is too long: the limit is {MAX_FORMULA_LENGTH} characters.")
    if not formula:
        raise InputError("The loss is empty. Type a formula in y and the margin m, such as (y - m)^2.")
    if invalid_match := re.search(r"[^A-Za-z0-9 .,()*/^+-]", formula):
        raise InputError(f"The loss cannot contain the character {invalid_match[0]!r}. {SYNTAX_HINT}")
    for name in filter(None, _NUMBER_OR_NAME_PATTERN.findall(formula)):
        if name not in VARIABLES and name not in FUNCTION_ARITIES:
            raise InputError(f"The loss has an unknown name, {name[:20]!r}. {SYNTAX_HINT}")
    return formula


def _normalize_characters(text: str) -> str:
    return " ".join(text.translate(_UNICODE_TO_ASCII).split())


def parse_formula(formula: str) -> ast.expr:
    """Return the validated syntax tree of a normalized formula."""
    if formula.count("(") != formula.count(")"):
        raise InputError("The loss has unbalanced parentheses.")
    try:
        # Python's ^ has lower precedence than +, so it is replaced before parsing.
        tree = ast.parse(formula.replace("^", "**"), mode="eval").body
    except SyntaxError:
        raise InputError(
            "The loss is not a complete formula. Look for a missing number or sign, and write 2*m, not 2m."
        ) from None
    _validate_tree(tree, depth=1)
    return tree


def _validate_tree(node: ast.expr, depth: int) -> None:
    if depth > MAX_NESTING_DEPTH:
        raise InputError(f"The loss is nested too deeply: the limit is {MAX_NESTING_DEPTH} levels.")
    for child in _validate_node(node):
        _validate_tree(child, depth + 1)


def _validate_node(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Constant(int() | float() as value):
            if value and not 1 / MAX_NUMBER <= value <= MAX_NUMBER:
                raise InputError(
                    f"A number in the loss must be 0 or from {1 / MAX_NUMBER:g} to {MAX_NUMBER:g} in magnitude."
                )
            return []
        case ast.Name(name):
            if name in VARIABLES:
                return []
            raise InputError(f"In the loss, {name} is a function and needs parentheses: {name}(…).")
        case ast.UnaryOp(ast.UAdd() | ast.USub(), operand):
            return [operand]
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.Pow(), right):
            return [left, right]
        case ast.Call(ast.Name(name), arguments, []) if name in FUNCTION_ARITIES:
            if len(arguments) != FUNCTION_ARITIES[name]:
                expected = "one argument" if FUNCTION_ARITIES[name] == 1 else "two arguments"
                raise InputError(f"In the loss, {name} takes {expected}; got {len(arguments)}.")
            return arguments
        case ast.Call(_, _, []):
            raise InputError("The loss lacks a * before a parenthesis: write 2*(y - m), not 2(y - m).")
        case ast.Tuple([_, *_]):
            raise InputError("The loss has an unexpected comma. Write decimals with a point, as in 0.5.")
    raise InputError(f"The loss cannot contain {ast.unparse(node)[:40]!r}. {SYNTAX_HINT}")
