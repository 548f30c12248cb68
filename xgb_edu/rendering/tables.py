"""A step's rows and candidates as named columns, an HTML table or CSV."""

import codecs
import csv
import io
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from ..analysis import Lesson
from ..analysis.timeline import Step, StepKind
from ..formatting.names import NameShortener, shorten_text
from ..formatting.notation import SYMBOLS, symbols
from ..formatting.numbers import format_exact, format_number, should_group_digits
from . import html
from .names import format_candidate_tests, format_feature_thresholds, get_category_names

CELLS_PER_CHUNK = 50_000
# The column has this name in CSV files and DataFrames, in both notations.
LEAF_VALUE_COLUMN = f"η·{SYMBOLS['optimal_weight'].default.text}"

type NamedColumns = list[tuple[str, NDArray]]  # Not a dict, because a user's column may also be named "g".


def build_row_table(lesson: Lesson, step: Step) -> NamedColumns:
    """Return every training row with its values for the step's tree."""
    run, dataset = lesson.run, lesson.dataset
    round_index, output = lesson.get_round_index(step.tree), lesson.get_output_index(step.tree)
    X, y = run.train
    suffix = f" ({dataset.classes[output]})" if run.n_outputs > 1 else ""
    is_linked = dataset.classes or run.loss.link_latex
    table: NamedColumns = [
        ("row", dataset.row_numbers),
        ("y", np.array(dataset.classes, object)[y.astype(int)] if dataset.classes else y),
        (("margin" if is_linked else "prediction") + suffix, run.margins[round_index, :, output]),
    ]
    if is_linked:
        name = "probability" + suffix if dataset.classes else "μ"
        table.append((name, run.loss.link(run.margins[round_index])[:, output]))
    if run.weights.scaled is not None:
        table.append(("weight", run.weights.scaled))
    if step.kind is not StepKind.BASE:
        g, h = run.gradients(step.tree)
        leaves = np.empty(len(y), object)
        for path, rows in run.trees[step.tree].route_rows(X).items():
            leaves[rows] = path or "root"
        table += [("g", g), ("h", h), ("leaf", leaves), (LEAF_VALUE_COLUMN, run.trees[step.tree].predict(X))]
        if run.params.subsample < 1:
            is_sampled = np.isin(np.arange(len(y)), run.drawn_rows(step.tree))
            table.append(("drawn", np.where(is_sampled, "yes", "no")))
        table.append(("after the round", run.margins[round_index + 1, :, output]))
    for column, feature in enumerate(dataset.features):
        values = X[:, column]
        if column in run.categories:
            names = np.array([*get_category_names(lesson, column, range(run.categories[column])), ""], object)
            values = names[np.nan_to_num(values, nan=-1).astype(int)]
        table.append((feature.name, values))
    return table


def build_candidate_table(lesson: Lesson, tree: int, path: str, features: Iterable[int]) -> NamedColumns:
    parts = []
    for feature in features:
        sweep = lesson.run.sweep(tree, path, feature)
        parts.append(
            {
                "feature": np.full(len(sweep), lesson.dataset.features[feature].name, object),
                "threshold": np.array(format_candidate_tests(lesson, feature, sweep, np.inf), object)
                if sweep.categories
                else sweep.threshold,
                "missing go": np.where(sweep.missing_left, "left", "right"),
                **{name: getattr(sweep, name) for name in ("G_left", "H_left", "G_right", "H_right", "gain")},
                "not allowed because": sweep.reason,
            }
        )
    return [(name, np.concatenate([part[name] for part in parts])) for name in parts[0]]


def get_column_label(name: str) -> str:
    """Return the on-screen label of the computed column `name`, in the active notation."""
    labels = {
        LEAF_VALUE_COLUMN: f"η·{symbols.optimal_weight}",
        "gain": symbols.gain,
        "weight": "sample weight",
        "drawn": "sampled",
        "missing go": "missing values go",
    }
    return labels.get(name, name)


def format_cell(value: Any, digits: int | None, is_grouped: bool = True) -> str:
    if isinstance(value, np.integer) and is_grouped:
        return f"{value:,}"
    if not isinstance(value, float | np.floating):
        return shorten_text(str(value), 40)
    if np.isnan(value):
        return "missing"
    return (
        format_number(float(value), digits, is_grouped) if digits else format_exact(float(value), is_grouped)
    )


def render_table_rows(
    table: NamedColumns, rows: Sequence[int] | NDArray, digits: int | None = None, caption: str = ""
) -> Markup:
    """Render `rows` of `table`. If the first column is named "row", the rows are interactive."""
    columns = [
        (values, values.dtype.kind not in "iuf" or should_group_digits(name, values))
        for name, values in table
    ]
    cells = [[format_cell(values[row], digits, is_grouped) for values, is_grouped in columns] for row in rows]
    first_name, first_values = table[0]
    row_numbers = [int(first_values[row]) for row in rows] if first_name == "row" else None
    names = [name for name, _ in table]
    return html.render_html_table(
        list(map(NameShortener(names), names)), cells, caption, row_numbers=row_numbers
    )


def render_candidates(lesson: Lesson, table: NamedColumns, rows: Sequence[int]) -> str:
    """Render `rows` of a table from `build_candidate_table`, with thresholds formatted as in the step's text."""
    page = {name: values[rows] for name, values in table}
    texts = page["threshold"].astype(object)
    for index, feature in enumerate(lesson.dataset.features):
        if index not in lesson.run.categories and (mask := page["feature"] == feature.name).any():
            texts[mask] = format_feature_thresholds(lesson, index, page["threshold"][mask])
    names = np.array([lesson.dataset.short_names(name, 40) for name in page["feature"]], object)
    page |= {"feature": names, "threshold": texts}
    return render_table_rows(
        [(get_column_label(name), values) for name, values in page.items()], range(len(rows))
    )


def escape_formula(text: str) -> str:
    """Escape `text` so that a spreadsheet does not evaluate it as a formula."""
    is_formula = unicodedata.normalize("NFKC", text).lstrip().startswith(
        ("=", "+", "-", "@")
    ) or text.startswith(("\t", "\r"))
    return f"'{text}" if is_formula else text


def generate_csv_chunks(tables: Iterable[NamedColumns]) -> Iterator[bytes]:
    """Yield `tables`, which have the same columns, as chunks of one CSV file, to bound memory use."""

    def format_cells(values: NDArray) -> Iterable[str]:
        if values.dtype.kind in "OU":
            return (
                escape_formula(value)
                if isinstance(value, str)
                else format_exact(value, is_grouped=False).replace("−", "-")
                for value in values.tolist()
            )
        return np.where(values == values, values.astype(str), "").tolist()  # NaN becomes an empty cell.

    def encode_rows(rows: Iterable[Iterable[str]]) -> bytes:
        output = io.StringIO()
        csv.writer(output).writerows(rows)
        return output.getvalue().encode()

    for index, table in enumerate(tables):
        if index == 0:
            # Excel needs the byte order mark to detect UTF-8.
            yield codecs.BOM_UTF8 + encode_rows([[escape_formula(name) for name, _ in table]])
        rows_per_chunk = max(1, CELLS_PER_CHUNK // len(table))
        _, first_values = table[0]
        for start in range(0, len(first_values), rows_per_chunk):
            yield encode_rows(
                zip(
                    *(format_cells(values[start : start + rows_per_chunk]) for _, values in table),
                    strict=True,
                )
            )
