"""Build LaTeX fragments and convert them to MathML."""

import re
from functools import lru_cache
from typing import NamedTuple

from latex2mathml.converter import convert

from .numbers import format_number, parenthesize_number

# The first alternative skips text. The second is a number with thousands separators, each written "," or "{,}".
_GROUPED_NUMBER_PATTERN = re.compile(r"\\text\{[^{}]*\}|(\d+(?:(?:,|\{,\})\d{3})+(?:\.\d+)?)")


class Formula(NamedTuple):
    name: str
    symbols: str
    numbers: str = ""

    @property
    def latex(self) -> str:
        return " = ".join(part for part in self if part)


@lru_cache(2048)
def to_mathml(latex: str) -> str:
    """Convert `latex` to MathML. Never pass user input: the converter does not escape text."""
    # The converter would make a thousands separator an operator, with a space after it.
    latex = _GROUPED_NUMBER_PATTERN.sub(
        lambda match: rf"\text{{{match[1].replace('{,}', ',')}}}" if match[1] else match[0], latex
    )
    markup = convert(latex).replace('display="inline"', 'displaystyle="true"')
    markup = re.sub(r"<mtext>(\d[\d,.]*)</mtext>", r"<mn>\1</mn>", markup)
    # Otherwise "y ln p" runs together, and the bars of |G| stand far apart.
    markup = markup.replace("<mi>ln</mi>", '<mo lspace="0.15em" rspace="0.15em">ln</mo>')
    markup = markup.replace('"false">&#x0007C;', '"false" lspace="0" rspace="0">&#x0007C;')
    # Browsers treat <mtext> as whitespace and omit the spacing around an adjacent operator.
    markup = markup.replace("<mtext", '<mi mathvariant="normal"').replace("</mtext>", "</mi>")
    return markup.replace(' xmlns="http://www.w3.org/1998/Math/MathML"', "")


def to_latex(value: float | str, digits: int = 4) -> str:
    """Return a number, or an already formatted one, as a LaTeX group."""
    text = value if isinstance(value, str) else format_number(value, int(digits))
    if not re.fullmatch(r"[−\d.,()]+", text):
        return rf"\text{{{text}}}"
    # The braces make the minus sign unary, and remove the space after a comma.
    return "{" + re.sub(r"−([\d.,]+)", r"{-\1}", text).replace(",", "{,}") + "}"


def to_latex_operand(value: float, digits: int = 4) -> str:
    """Return `to_latex(value, digits)`, parenthesized if `value` is negative."""
    return to_latex(parenthesize_number(format_number(value, int(digits))))


def highlight_latex(latex: str) -> str:
    """Mark `latex` as the new or incorrect part of a formula."""
    return rf"{{\color{{marked}} {latex}}}"


def color_latex(latex: str, color: str) -> str:
    """Give `latex` the `color`, such as "#2f8fd6", of its mark in a figure."""
    return rf"{{\color{{{color}}} {latex}}}"


def _split_top_level(latex: str, pattern: str) -> list[str]:
    """Split `latex` before each match of `pattern` that is outside all brackets."""
    depth, split_offsets = 0, [0]
    for match in re.finditer(r"[{\[(]|[}\])]|" + pattern, latex):
        depth += (match[0] in "{[(") - (match[0] in "}])")
        if len(match[0]) > 1 and depth == 0 and match.start():
            split_offsets.append(match.start())
    return [
        latex[start:end] for start, end in zip(split_offsets, [*split_offsets[1:], len(latex)], strict=True)
    ]


def render_equations(latex: str) -> str:
    r"""Render equations separated by \qquad as HTML.

    MathML does not wrap, so each equation is split into spans: first at a spaced =, then at a spaced + or −.
    """

    def render_clause(clause: str) -> str:
        terms = _split_top_level(clause, r" [+-] |(?<=,)\\(?:quad|;) ")
        # An empty group keeps a leading operator binary.
        terms = ["{}" + term if term.startswith(" ") else term for term in terms]
        return f"<span>{''.join(map(to_mathml, terms))}</span>"

    equations = (_split_top_level(equation.strip(), r" = | \\approx ") for equation in latex.split(r"\qquad"))
    html = "".join(f"<span>{''.join(map(render_clause, clauses))}</span>" for clauses in equations)
    return f'<div class="equations">{html}</div>'.replace('mathcolor="marked"', 'class="marked"')
