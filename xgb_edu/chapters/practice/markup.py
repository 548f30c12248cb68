"""Render a problem as HTML, for both the screen and the printed worksheet."""

import re

from markupsafe import Markup

from ...formatting.latex import render_equations
from ...rendering.html import render_template
from ...rendering.tables import render_table_rows
from .curves import CURVES_LEGEND, render_curves
from .problem import Passage, Problem


def _protect_operator_spaces(text: str) -> str:
    """Replace the spaces around each operator in `text` with no-break spaces."""
    return re.sub(" ([=+−/]) ", "\xa0\\1\xa0", text)


def render_passage(passage: Passage) -> Markup:
    return Markup().join(
        Markup("<p>{}</p>").format(part.replace(" = ", "\xa0=\xa0"))
        if isinstance(part, str)
        else Markup(render_equations(part.latex))
        for part in passage
    )


def render_problem(
    problem: Problem, show_solution: bool = False, show_hint: bool = False, show_question: bool = True
) -> Markup:
    table = None
    if problem.table:
        _, first_column = problem.table[0]
        table = render_table_rows(problem.table, range(len(first_column)), digits=4)
    return render_template(
        "chapters/practice/problem.html",
        statement=render_passage(problem.statement),
        question=problem.question if show_question else None,
        note=problem.note,
        curves=render_curves(problem.curves),
        curves_legend=CURVES_LEGEND,
        table=table,
        solution=render_passage(problem.solution) if show_solution else None,
        hint=_protect_operator_spaces(problem.hint) if show_hint else None,
    )
