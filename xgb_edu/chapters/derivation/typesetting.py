"""Typeset one line of the derivation: color its terms, and estimate its width so that CSS can scale it to fit."""

from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring, tostring

from markupsafe import Markup

from ...formatting.latex import render_equations
from ...rendering import palette

PENALTY_COLOR = palette.get_class_color(2)
SYMBOL_COLORS = frozendict(
    {"g": palette.G, "G": palette.G, "h": palette.H, "H": palette.H, "λ": PENALTY_COLOR}
)
# In em, for STIX Two Math. An operator's width includes its spacing.
CHARACTER_WIDTHS = frozendict(
    dict.fromkeys("=≈≥+−×", 1.25) | dict.fromkeys("()[]|.,ijlt", 0.38) | {"∑": 1.5, "·": 0.75}
)
LOWERCASE_WIDTH, UPPERCASE_WIDTH, SCRIPT_SCALE, EQUATION_GAP = 0.53, 0.76, 0.75, 2
STRETCHY_BRACKET_WIDTH = 0.65
_SCRIPT_TAGS = ("msub", "msup", "msubsup")


class TypesetLine(NamedTuple):
    html: Markup
    width: float  # In em, without line breaks.
    min_width: float  # In em: the widest term, which cannot wrap.


def _estimate_width(element: Element) -> float:
    widths = [_estimate_width(child) for child in element]
    if element.tag == "mfrac":
        return max(widths) + 0.25
    if element.tag in _SCRIPT_TAGS:
        return widths[0] + SCRIPT_SCALE * max(widths[1:])
    if element.tag in ("mover", "munder"):
        return widths[0]
    if element.get("stretchy") == "true":
        return STRETCHY_BRACKET_WIDTH
    if element.tag == "mo" and len(element.text or "") > 1:  # A function's name, with its spacing
        return LOWERCASE_WIDTH * (len(element.text or "") + 1)
    if element.tag == "mspace":
        return 1
    return sum(widths) + sum(
        CHARACTER_WIDTHS.get(character, UPPERCASE_WIDTH if character.isupper() else LOWERCASE_WIDTH)
        for character in element.text or ""
    )


def _color_terms(element: Element) -> None:
    """Color each symbol of `SYMBOL_COLORS` with its scripts, unless it is inside a term that has a color."""
    base = element[0] if element.tag in _SCRIPT_TAGS else element
    if color := element.attrib.pop("mathcolor", "") or SYMBOL_COLORS.get(base.text or ""):
        element.attrib |= {"class": "colored-term", "style": f"--term-color: {color}"}
        return
    for child in element:
        _color_terms(child)


@lru_cache(512)
def typeset_line(latex: str, is_plain: bool = False) -> TypesetLine:
    """Return `latex` as HTML. `is_plain` removes its colors and its highlight."""
    root = fromstring(render_equations(latex))
    if is_plain:
        for element in root.iterfind(".//mstyle"):
            element.attrib.pop("mathcolor", None)
            element.attrib.pop("class", None)
    else:
        _color_terms(root)
    widths = [_estimate_width(term) for term in root.iter("math")]
    html = Markup(tostring(root, "unicode", short_empty_elements=False))
    return TypesetLine(html, sum(widths) + EQUATION_GAP * (len(root) - 1), max(widths))
