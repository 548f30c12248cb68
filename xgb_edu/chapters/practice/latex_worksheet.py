"""A worksheet or its answer key as editable LaTeX source."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from ...formatting.latex import Formula
from ...rendering.tables import NamedColumns, format_cell
from .curves import CURVES_LEGEND, compute_y_limit
from .worksheet import Worksheet

# "[", "]" and "*" need braces: after \\, LaTeX would parse them as its options.
_LATEX_ESCAPES = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    "−": "$-$",
    "λ": r"$\lambda$",
    "η": r"$\eta$",
    "ŷ": r"$\hat{y}$",
    "²": "$^2$",
    "³": "$^3$",
    "γ": r"$\gamma$",
    "·": r"$\cdot$",
    "…": r"\ldots{}",
    "\u2068": "",
    "\u2069": "",
    '"': r"\textquotedbl{}",
}
_PDFTEX_CHARACTERS = re.compile("[\0-\x7f¡-ÿĀ-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-ž–—‘’“”€]")


def escape_latex(text: object) -> str:
    characters = unicodedata.normalize("NFC", str(text))
    escaped_text = "".join(
        _LATEX_ESCAPES.get(character, character if character.isprintable() else " ")
        for character in characters
    )
    # Separate repeated characters that TeX would join into a dash or a quotation mark.
    return re.sub(r"([-,'])(?=\1)", r"\1{}", escaped_text)


def find_unsupported_characters(latex: str) -> list[str]:
    """Return the characters of `latex` that pdflatex prints as their code points."""
    return sorted(set(_PDFTEX_CHARACTERS.sub("", latex)))


def _format_passage(parts: Iterable[str | Formula]) -> str:
    """Format `parts` as paragraphs. Formulas use inline math, which TeX can break across lines."""
    return "\n\n".join(
        escape_latex(part) if isinstance(part, str) else rf"$\displaystyle {part.latex}$" for part in parts
    )


def _format_table(table: NamedColumns) -> str:
    lines = [
        [name for name, _ in table],
        *zip(*([format_cell(value, 4) for value in values] for _, values in table), strict=True),
    ]
    header, *body = (" & ".join(map(escape_latex, line)) + r" \\" for line in lines)
    return "\n".join(
        [rf"\begin{{tabular}}{{{'r' * len(table)}}}", header + r" \hline", *body, r"\end{tabular}"]
    )


def _format_coordinates(losses: Iterable[float]) -> str:
    return " ".join(f"({round_index},{loss:.3f})" for round_index, loss in enumerate(losses))


# Jinja's default delimiters conflict with LaTeX's braces, so the template uses << >> and <% %>.
_templates = Environment(
    loader=PackageLoader("xgb_edu", "chapters/practice"),
    block_start_string="<%",
    block_end_string="%>",
    variable_start_string="<<",
    variable_end_string=">>",
    comment_start_string="<#",
    trim_blocks=True,
    keep_trailing_newline=True,
    undefined=StrictUndefined,
)
_templates.filters |= {
    "text": escape_latex,
    "passage": _format_passage,
    "tabular": _format_table,
    "points": _format_coordinates,
    "y_limit": compute_y_limit,
}


def render_worksheet_latex(worksheets: Sequence[Worksheet], is_answer_key: bool) -> str:
    template = _templates.get_template("sheet.tex")
    values = {
        "worksheets": worksheets,
        "has_curves": any(entry.problem.curves for worksheet in worksheets for entry in worksheet.entries),
        "is_answer_key": is_answer_key,
        "curves_legend": CURVES_LEGEND,
    }
    unsupported_characters = find_unsupported_characters(template.render(values, unsupported_code_points=[]))
    return template.render(
        values, unsupported_code_points=[f"{ord(character):04X}" for character in unsupported_characters]
    )
