"""Render HTML templates. A plain string is escaped; `Markup` is not."""

from collections.abc import Collection, Iterable, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..formatting.notation import is_paper_notation, symbols

_environment = Environment(
    loader=PackageLoader("xgb_edu", "."),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals.update(symbols=symbols, is_paper_notation=is_paper_notation)


def render_template(template: str, **values: object) -> Markup:
    """Render `template`, a path relative to the package."""
    return Markup(_environment.get_template(template).render(values))


def render_html_table(
    header: Sequence[object],
    rows: Iterable[Sequence[object]],
    caption: str = "",
    *,
    text_columns: Collection[int] = (),
    highlighted_rows: Collection[int] = (),
    row_numbers: Sequence[int] | None = None,
) -> Markup:
    """Render a table with `text_columns` left-aligned and `highlighted_rows` emphasized.

    `row_numbers` are the rows' numbers in the dataset, which let the user hover over and follow them.
    """
    return render_template(
        "rendering/table.html",
        header=header,
        rows=rows,
        caption=caption,
        text_columns=text_columns,
        highlighted_rows=highlighted_rows,
        row_numbers=row_numbers,
    )
