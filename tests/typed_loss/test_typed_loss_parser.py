"""The formula parser, on fixed, generated and mutated input."""

import builtins
import random
from functools import partial
from xml.etree import ElementTree

import mpmath
import numpy as np
import pytest

from xgb_edu.formatting.latex import to_mathml
from xgb_edu.rendering.row_formulas import build_loss_formulas
from xgb_edu.typed_loss import PRESETS, parse_loss
from xgb_edu.typed_loss.grammar import FUNCTION_ARITIES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "must be text"),
        (" \n", "empty"),
        ("m+" * 100 + "m", "too long"),
        (" " * 10**6, "too long"),
        ("-" * 150 + "m^2", "nested too deeply"),
        ("__import__('os')", "character '_'"),
        ("m.real", "unknown name, 'real'"),
        ("eval(m)", "unknown name, 'eval'"),
        ("m if y else 1", "unknown name, 'if'"),
        ("(y - p)^2", "unknown name, 'p'"),
        ("1j*m", "unknown name, 'j'"),
        ("m[0]", "character"),
        ("m^2 # note", "character '#'"),
        ("m\0", "character"),
        ("ｍ^2", "character"),
        ("m.y", "cannot contain 'm.y'"),
        ("m // 2", "cannot contain 'm // 2'"),
        ("exp(*m)", "cannot contain"),
        ("exp(**m)", "cannot contain"),
        ("...", "cannot contain"),
        ("(y - m", "unbalanced parentheses"),
        ("2m", r"2\*m"),
        ("2(y - m)^2", r"lacks a \*"),
        ("0,5*m^2", "comma"),
        ("exp + m", "needs parentheses"),
        ("max(m)", "two arguments"),
        ("1e999*m^2", "A number"),
        ("y^2", "does not depend on the margin"),
        ("m - m", "does not depend on the margin"),
        ("m^2/(y - y)", "divides by zero"),
        ("m^2 + 9^9^9", "exponent"),
        ("((m^9)^9)^9", "exponent .* 81"),
        ("m^2 + 2^(m - m + 999999999)", "exponent"),
        ("m^2 * (((9^9)^9)^9)^9", "too many digits"),
        ("*".join(f"tanh(m+{index})" for index in range(12)), "too complicated: its g"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_parse_error_names_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_loss(text)


@pytest.mark.parametrize(
    "text",
    [
        "exp(999999999*log(2*m))",
        "m^2*exp(exp(exp(exp(99))))",
        "(12*m^2 + 24)^0.123456789012",
        "m^2*9^exp(99)",
    ],
)
def test_expensive_formulas_stay_unevaluated(text):
    assert parse_loss(text).name == text


def test_a_formula_is_parsed_once_and_its_name_parses_again():
    loss = parse_loss("  (y −\n m)²")
    assert loss.name == "(y - m)^2"
    assert parse_loss(loss.name) is loss


def test_parser_does_not_call_eval_or_exec(monkeypatch):
    parse_loss("sqrt(1 + m^2) + exp(y*m)/4")  # imports run code of their own
    with monkeypatch.context() as patch:
        for name in ("eval", "exec"):
            patch.setattr(builtins, name, None)
        g, _ = parse_loss("sqrt(9 + m^2) + exp(y*m)/5").gradients(np.zeros(1), np.full((1, 1), 4.0))
    assert g.item() == pytest.approx(0.8)


def restrict_to_reals(function):
    def call_with_checks(*arguments):
        if max(map(abs, arguments)) > 200 or not isinstance(result := function(*arguments), mpmath.mpf):
            raise ArithmeticError
        return result

    return call_with_checks


ORACLE = {
    name: restrict_to_reals(getattr(mpmath, name))
    for name in ("sqrt", "exp", "log", "ln", "cosh", "sinh", "tanh")
}
ORACLE |= {"abs": abs, "max": max, "min": min, "+": mpmath.fadd, "-": mpmath.fsub, "*": mpmath.fmul}
ORACLE |= {"/": mpmath.fdiv, "^": restrict_to_reals(mpmath.power)}


def generate_formula(rng, depth):
    """Return a random formula as text and as a high-precision function."""
    if depth == 0:
        text = rng.choice(["m", "m", "y", "(y - m)", "(y - m)", "3", "2", "0.5", "1.345"])
        return text, lambda y, m: {"m": m, "y": y, "(y - m)": y - m}.get(text) or mpmath.mpf(text)
    name = rng.choice([*FUNCTION_ARITIES, *"+-*/^" * 3])
    operands = [
        generate_formula(rng, rng.randrange(depth) if index else depth - 1)
        for index in range(FUNCTION_ARITIES.get(name, 2))
    ]
    texts = [text for text, _ in operands]
    text = f"{name}({','.join(texts)})" if name in FUNCTION_ARITIES else f"({name.join(texts)})"
    return text, lambda y, m: ORACLE[name](*(operand(y, m) for _, operand in operands))


@pytest.mark.parametrize("seed", range(4))
def test_generated_formulas_agree_with_numerical_derivatives(seed):
    rng, comparison_count = random.Random(seed), 0
    for _ in range(100):
        text, function = generate_formula(rng, rng.randint(1, 4))
        y, m = rng.uniform(1.5, 3), rng.uniform(0.2, 1.4)
        try:
            with mpmath.workdps(40):
                derivatives = mpmath.diffs(partial(function, mpmath.mpf(y)), m, 2)
                expected = [float(derivative) for derivative in derivatives]
        except ArithmeticError:
            continue
        if not np.isfinite(expected).all():
            continue
        try:
            loss = parse_loss(text)
        except ValueError as error:
            if "h = 0" in str(error) or "does not depend" in str(error):
                assert expected[2] == pytest.approx(0, abs=1e-9), text
            continue
        actual = [
            float(expression.evaluate(np.array(y), np.array(m)))
            for expression in (loss.formula, loss.g, loss.h)
        ]
        assert actual == pytest.approx(expected, rel=1e-6, abs=1e-9), text
        for formula in build_loss_formulas(loss):
            markup = to_mathml(formula.latex)
            ElementTree.fromstring(markup)
            assert not {"$", "\\"} & set(markup), text
        comparison_count += 1
    assert comparison_count > 40


@pytest.mark.parametrize("seed", range(4))
def test_mutated_text_is_parsed_or_rejected(seed):
    rng, outcomes = random.Random(seed), set()
    fragments = [
        *FUNCTION_ARITIES,
        *"ym0129.,e()()+-*/^ _'\"[]<>$\\\n\0é²",
        "**",
        "1e12",
        "lambda",
        "9^9",
        "(y-m)",
        "",
    ]
    for _ in range(1500):
        text = rng.choice(list(PRESETS.values()))
        for _ in range(rng.randint(1, 3)):
            index = rng.randrange(len(text) + 1)
            text = text[:index] + rng.choice(fragments) + text[index + rng.randrange(3) :]
        try:
            loss = parse_loss(text)
        except ValueError as error:
            assert "loss" in str(error), text  # raised by the parser, not by a dependency
            outcomes.add("refused")
        else:
            assert not set(loss.name) & set("<>&$\\'\"_\n")
            assert loss.gradients(np.ones(3), np.zeros((3, 1)))[1].shape == (3, 1)
            outcomes.add("parsed")
    assert outcomes == {"parsed", "refused"}
