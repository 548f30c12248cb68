"""Select and edit a row, and compute its feature contributions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...analysis import Lesson
from ...analysis.feature_groups import FeatureGroups
from ...analysis.timeline import format_node_address, has_steps
from ...data.dataset import Dataset
from ...engine.record import TrainingRecord
from ...formatting.names import shorten_text
from ...formatting.numbers import format_count, format_exact, format_number
from ...rendering.html import render_template
from ...rendering.names import format_class_name
from ...scenes import SceneContext
from ...scenes.class_selector import select_class
from ...scenes.controls import MAX_TEXT_LENGTH, Control
from ...scenes.scene import Link, Sections
from ...scenes.url_state import build_navigation
from .columns import MISSING, InputColumn, build_input_columns

# Numba is slow to import.
lazy from ...analysis.tree_shap import TreeExplainer
lazy from ...interop.saved_model import read_model

EDIT_KEY_PREFIX = "value."  # Followed by a column index, this is the URL key of an edit. All scenes share it.
LARGEST_ERROR_COUNT, MAX_FIELD_COUNT = 10, 200


def create_explainer(run: TrainingRecord, rounds: int | None = None) -> TreeExplainer:
    return TreeExplainer(run, rounds or run.effective_round_count)


def _read_best_round(dataset: Dataset) -> int | None:
    return read_model(dataset.model.data).best_round if dataset.model else None


def _select_round_limit(context: SceneContext, lesson: Lesson) -> int | None:
    """Offer a toggle between all rounds and the best round; a model file does not record which is used."""
    run = lesson.run
    best_round = (
        context.get_cached(_read_best_round, lesson.dataset)
        if run.origin and run.origin.early_stopping_note
        else None
    )
    if (
        best_round
        and best_round < run.n_rounds
        and context.add_toggle("best", f"Stop at the best round, {best_round}")
    ):
        return best_round
    return None


def format_signed(value: float) -> str:
    return ("+" if value > 0 else "") + format_number(value)


@dataclass(frozen=True, eq=False)
class RowExplanation:
    lesson: Lesson
    explainer: TreeExplainer
    groups: FeatureGroups
    columns: list[InputColumn]
    row_index: int | None  # Zero-based, or None if the model has no dataset.
    row: NDArray
    edited_columns: list[int]
    output: int
    missing_columns: frozenset[int] = frozenset()  # One-hot features may not show that a column is missing.

    @cached_property
    def tree_indices(self) -> range:
        return range(self.output, len(self.explainer.tree_means), self.lesson.run.n_outputs)

    @cached_property
    def tree_contributions(self) -> NDArray:
        """The contributions of each tree, with shape (n_rounds, n_features)."""
        return self.explainer.compute_tree_contributions(self.row)[self.tree_indices]

    @cached_property
    def contributions(self) -> NDArray:
        return self.groups.sum_by_group(self.tree_contributions.sum(axis=0))

    @property
    def ranking(self) -> list[int]:
        return np.argsort(-abs(self.contributions), kind="stable").tolist()

    @property
    def expected_value(self) -> float:
        return float(self.explainer.expected_value[self.output])

    @property
    def margin(self) -> float:
        return float(self.explainer.predict_margins(self.row[None])[0, self.output])

    @property
    def has_link(self) -> bool:
        test_margin = np.full((1, self.lesson.run.n_outputs), -1.0)
        return not np.array_equal(self.lesson.run.loss.link(test_margin), test_margin)

    @property
    def class_name(self) -> str:
        """The class whose margin is shown."""
        return format_class_name(self.lesson, self.output if self.lesson.run.n_outputs > 1 else 1)

    @property
    def scale_label(self) -> str:
        if self.lesson.dataset.classes:
            return f"margin for “{self.class_name}”"
        return "margin" if self.has_link else f"predicted {shorten_text(self.lesson.dataset.target, 24)}"

    def predict_rows(self, rows: NDArray) -> NDArray:
        return self.lesson.run.loss.link(self.explainer.predict_margins(rows))[:, self.output]

    def get_value(self, column: int) -> float:
        return np.nan if column in self.missing_columns else float(self.columns[column].read_values(self.row))

    def format_name(self, column: int, max_length: int = 24) -> str:
        return self.groups.format_name(column, max_length)

    def format_name_and_value(self, column: int, max_length: int = 24) -> str:
        return f"{self.format_name(column, max_length)} = {self.columns[column].format_value(self.get_value(column), max_length)}"

    @property
    def outcome_text(self) -> str:
        """The prediction that the margin gives, and the true target of an unedited dataset row."""
        dataset, prediction_text = self.lesson.dataset, ""
        prediction = format_number(self.predict_rows(self.row[None])[0])
        if self.has_link and dataset.classes:
            prediction_text = f"This margin gives “{self.class_name}” a probability of {prediction}. "
        elif self.has_link:
            prediction_text = f"This margin gives a prediction of μ = {prediction}. "
        if self.row_index is None or self.edited_columns:
            return prediction_text
        y = dataset.y[self.row_index]
        return (
            f"{prediction_text}The actual target is "
            f"{f'“{format_class_name(self.lesson, y)}”' if dataset.classes else format_exact(y)}."
        )

    @property
    def note(self) -> str:
        run, row_note = self.lesson.run, "Without a dataset, each value is missing until you type it."
        if self.row_index is not None:
            row_role = (
                "in the validation set"
                if self.lesson.dataset.is_held_out[self.row_index]
                else f"a {self.lesson.row_noun}"
            )
            edits = f"edited in {format_count(len(self.edited_columns), 'column')}"
            row_note = f"Row {self.row_index + 1:,} is {edits if self.edited_columns else row_role}."
        if len(self.explainer.tree_means) < len(run.trees):
            return f"{row_note} Early stopping keeps {format_count(len(self.tree_indices), 'round')}."
        return f"{row_note} {run.origin.early_stopping_note}".rstrip() if run.origin else row_note

    def link_to_node(self, context: SceneContext, label: str, tree: int, path: str) -> Link:
        """Link to a node, if the player supports the model. The link selects only an unedited training row."""
        if not has_steps(self.lesson.run):
            return Link(label, "")
        row = None
        if (
            self.row_index is not None
            and not self.edited_columns
            and not self.lesson.dataset.is_held_out[self.row_index]
        ):
            row = self.row_index + 1
        return context.link_to_page(
            label, "train", self.lesson, step=format_node_address(tree, path), row=row
        )

    def create_value_control(self, column: int, label: str) -> Control:
        labels, value, key = self.columns[column].labels, self.get_value(column), f"{EDIT_KEY_PREFIX}{column}"
        if not labels:
            text = self.columns[column].format_value(value, is_editable=True)
            return Control("text", key, label, text, attributes={"maxlength": MAX_TEXT_LENGTH})
        options = {str(code): self.lesson.dataset.short_names(text) for code, text in enumerate(labels)} | {
            MISSING: MISSING
        }
        return Control("choice", key, label, MISSING if np.isnan(value) else f"{value:.0f}", options)

    @property
    def edit_sections(self) -> Sections:
        def render_fields() -> str:
            visible_columns = sorted(self.ranking[:MAX_FIELD_COUNT])
            controls = [
                self.create_value_control(column, self.format_name(column, 80)) for column in visible_columns
            ]
            return render_template(
                "chapters/predict/form.html", controls=controls, column_count=len(self.columns)
            )

        return {"Edit the row": render_fields}


def _find_largest_errors(lesson: Lesson, explainer: TreeExplainer) -> list[NDArray]:
    """Return the row indices of the largest errors, for the training rows and for the validation rows."""
    dataset = lesson.dataset
    predictions = lesson.run.loss.link(explainer.predict_margins(dataset.X))
    if predictions.shape[1] > 1:
        errors = 1 - predictions[np.arange(len(predictions)), dataset.y.astype(int)]
    else:
        errors = abs(predictions[:, 0] - dataset.y)
    order = np.argsort(-errors, kind="stable")
    return [order[dataset.is_held_out[order] == held_out][:LARGEST_ERROR_COUNT] for held_out in (False, True)]


def _select_row_index(context: SceneContext, lesson: Lesson, explainer: TreeExplainer) -> int | None:
    """Add a row number input and a menu of notable rows, and return the selected row index."""
    held_out = lesson.dataset.is_held_out
    if not len(held_out):
        return None
    row_index = context.add_integer_input("row", "Row", 1, len(held_out), int(held_out.argmin()) + 1) - 1
    largest_errors = context.get_cached(_find_largest_errors, lesson, explainer)
    options: dict[str, str] = {}
    training_label = "training" if lesson.row_noun == "training row" else "dataset"
    for kind, rows, mask in zip(
        (training_label, "validation"), largest_errors, (~held_out, held_out), strict=True
    ):
        options |= {str(row + 1): f"{kind} row {row + 1}" for row in np.flatnonzero(mask)[:3]}
        options |= {str(row + 1): f"largest {kind} error #{rank}" for rank, row in enumerate(rows, 1)}
    options.setdefault(str(row_index + 1), "…")  # Added last, so that the other options keep their indices.
    context.add_control("choice", "row", "Jump to", str(row_index + 1), options=options)
    return row_index


def explain_selected_row(context: SceneContext) -> RowExplanation:
    lesson = context.lesson
    dataset, explainer = (
        lesson.dataset,
        context.get_cached(create_explainer, lesson.run, _select_round_limit(context, lesson)),
    )
    (groups, columns), row_index = (
        context.get_cached(build_input_columns, dataset),
        _select_row_index(context, lesson, explainer),
    )
    row = np.full(len(dataset.features), np.nan) if row_index is None else dataset.X[row_index].astype(float)
    edited_columns, missing_columns = [], set()
    for column_index, column in enumerate(columns):
        value = context.state.parse_key(f"{EDIT_KEY_PREFIX}{column_index}", column.parse_value)
        original_value = float(column.read_values(row))
        if value is not None and column.format_value(value, MAX_TEXT_LENGTH) != column.format_value(
            original_value, MAX_TEXT_LENGTH
        ):
            row = column.substitute_values(row, np.array([value]))[0]
            edited_columns.append(column_index)
            if np.isnan(value):
                missing_columns.add(column_index)
    edit_keys = [key for key in context.state.query if key.startswith(EDIT_KEY_PREFIX)]
    context.resets["row"] = edit_keys
    if edited_columns:
        context.add_buttons(Link("Undo the edits", build_navigation(**dict.fromkeys(edit_keys))))
    output = select_class(context, lesson, int(explainer.predict_margins(row[None]).argmax()))
    return RowExplanation(
        lesson, explainer, groups, columns, row_index, row, edited_columns, output, frozenset(missing_columns)
    )


def select_column(context: SceneContext, explanation: RowExplanation, default: int | None = None) -> int:
    """Add a column selector. It defaults to an edited column, `default`, or the largest contribution."""
    default = (
        explanation.edited_columns[0]
        if explanation.edited_columns
        else explanation.ranking[0]
        if default is None
        else default
    )
    return context.add_choice(
        "feature",
        "Feature",
        {
            column_index: explanation.format_name(column_index, 32)
            for column_index in range(len(explanation.columns))
        },
        default,
    )
