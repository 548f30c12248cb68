"""Render a lecture's Markdown as HTML. The input is untrusted, so the output runs no script and fetches nothing."""

import re
from html import unescape
from typing import Any
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin

from ..engine.errors import InputError
from ..formatting.notation import SYMBOLS, latex_symbols

_ALLOWED_ATTRIBUTES = {
    "accent",
    "columnalign",
    "display",
    "displaystyle",
    "fence",
    "form",
    "linethickness",
    "lspace",
    "mathvariant",
    "maxsize",
    "minsize",
    "movablelimits",
    "rspace",
    "stretchy",
    "width",
}
# Macro definitions are rejected, because they can expand recursively.
_MACRO_PATTERN = re.compile(r"\\(def|(re)?new[a-z]+|Declare)")
# latex2mathml lays out only some environments in rows, so the others are rewritten to those.
_ALIGNED_PATTERN = re.compile(
    r"\\(begin|end)\{(?:(?:aligned|flalign|eqnarray)\*?\}|align(?:ed)?at\*?\}(?:\{\d\})?)"
)
_CENTERED_PATTERN = re.compile(r"\\(begin|end)\{(?:gather|gathered|multline)\*?\}")
_COMMAND_PATTERN = re.compile(r"\\([A-Za-z]+|\\)")  # A line break is consumed, so it starts no command.
SYMBOL_NAMES_BY_MACRO = frozendict({name.replace("_", ""): name for name in SYMBOLS})


def _expand_symbol_macros(latex: str) -> str:
    """Replace each macro of SYMBOL_NAMES_BY_MACRO with its symbol in the active notation."""

    def expand_macro(match: re.Match[str]) -> str:
        name = SYMBOL_NAMES_BY_MACRO.get(match[1])
        return f"{{{getattr(latex_symbols, name)}}}" if name else match[0]

    return _COMMAND_PATTERN.sub(expand_macro, latex)


def _has_unwrapped_rows(formula: Element) -> bool:
    return any(
        element.get("linebreak") or (element.tag, element.text) == ("mi", "&") for element in formula.iter()
    )


def _convert_to_mathml(latex: str, display: str) -> Element:
    latex = _CENTERED_PATTERN.sub(r"\\\1{matrix}", _ALIGNED_PATTERN.sub(r"\\\1{align*}", latex))
    environment = "align*" if "&" in latex else "matrix"
    for candidate in (latex, rf"\begin{{{environment}}}{latex}\end{{{environment}}}"):
        if not _has_unwrapped_rows(formula := convert_to_element(candidate, display=display)):
            return formula
    raise InputError(latex)


def _render_math(latex: str, options: dict[str, Any]) -> str:
    """Return MathML for `latex`, or its escaped source if the conversion fails."""
    try:
        if _MACRO_PATTERN.search(latex):
            raise InputError(latex)
        formula = _convert_to_mathml(
            _expand_symbol_macros(latex), "block" if options["display_mode"] else "inline"
        )
    except Exception:  # latex2mathml's exceptions have no narrower base class.
        return f"<code>{escape(latex)}</code>"
    for element in formula.iter():
        element.attrib = {name: value for name, value in element.items() if name in _ALLOWED_ATTRIBUTES}
        element.text = unescape(element.text or "")
        # Chromium ignores columnalign.
        if element.tag == "mtd" and (alignment := element.get("columnalign")) in ("left", "right"):
            element.set("style", f"text-align: -webkit-{alignment}; padding-{alignment}: 0")
    return tostring(formula, encoding="unicode", short_empty_elements=False)


_MARKDOWN_PARSER = MarkdownIt("js-default", {"html": False}).disable("image")
_HEADING_PARSER = MarkdownIt("zero")  # Emphasis is disabled, so “T* and w*” keeps its asterisks.
for _parser in (_MARKDOWN_PARSER, _HEADING_PARSER):
    _parser.use(
        dollarmath_plugin,
        renderer=_render_math,
        allow_labels=False,
        allow_space=False,
        allow_digits=False,
        double_inline=True,
    )


def render_markdown(text: str) -> Markup:
    return Markup(_MARKDOWN_PARSER.render(text))


def render_heading(title: str) -> Markup:
    """Render `title` as plain text, except for math between dollar signs."""
    return Markup(_HEADING_PARSER.renderInline(title))
