"""Parse and preview a draft, and show the button that activates it."""

from dataclasses import replace
from functools import partial

import streamlit as st
from markupsafe import Markup

from ...engine.errors import InputError
from ...formatting.names import escape_markdown
from ...interop.model_dataset import prepare_model_dataset, prepare_model_only, read_validation_table
from ...interop.saved_model import read_model
from ...rendering.preview import render_preview
from ...rendering.summary import summarize_dataset
from ...table_io.guesses import adapt_to_model
from ...table_io.prepare import PreparedDataset, prepare_dataset
from ...table_io.read_options import ReadOptions, quote_text
from ...table_io.table import Table, read_table
from ..streamlit_internals import Container
from . import query_params
from .controls import (
    show_missing_marker_control,
    show_model_controls,
    show_reading_controls,
    show_sheet_control,
    show_training_controls,
)
from .draft import UploadDraft, activate_draft
from .model_loading import load_model_with_spinner
from .overrides import add_overrides, show_guess_controls

VISIBLE_NOTE_COUNT = 4


def show_review(draft: UploadDraft, controls_column: Container, preview_column: Container) -> None:
    # Create all containers first, so that adding or removing a message does not reset any widget.
    with preview_column:
        status_area, read_options_area = st.container(), st.container(horizontal=True)
        notes_area, guesses_area, preview_area = st.container(), st.container(), st.container()
    table = prepared_dataset = None
    try:
        with status_area:
            model = draft.model
            saved_model = model and draft.get_or_compute("model", lambda: read_model(model.data))
            if model and saved_model and not draft.data:
                _show_confirmation(draft, prepare_model_only(model, saved_model))
                st.caption(
                    "Upload the rows that it was trained on, to see the gradients, Hessians and other candidates of each split."
                )
                return
        with read_options_area:
            read_options = add_overrides(draft, show_reading_controls(draft))
            read_options = adapt_to_model(read_options) if saved_model else read_options
        with status_area:
            table = _load_table(draft, read_options, read_options_area)
        with controls_column:
            dataset_options = (
                show_model_controls(draft, table, saved_model)
                if saved_model
                else show_training_controls(draft, table)
            )
            missing_marker = show_missing_marker_control(draft) if saved_model else None
        with status_area:
            cache_key = table.read_options, read_options, dataset_options, missing_marker
            prepare = (
                partial(
                    prepare_model_dataset,
                    model,
                    saved_model.with_input_format(missing=missing_marker),
                    validation_table=_load_validation_table(draft, read_options),
                )
                if model and saved_model
                else prepare_dataset
            )
            prepared_dataset = draft.get_or_compute(
                cache_key, lambda: prepare(table, draft.title, dataset_options)
            )
            _show_confirmation(draft, prepared_dataset)
    except InputError as error:
        st.session_state.pop("activation_requested", None)
        status_area.error(escape_markdown(f"{error} {_describe_active_dataset()}"))
    with guesses_area:
        show_guess_controls(draft, table)
    if table:
        with notes_area:
            _show_notes(prepared_dataset or table)
        with preview_area:
            _show_preview(draft, table, prepared_dataset)


def _load_table(draft: UploadDraft, read_options: ReadOptions, read_options_area: Container) -> Table:
    table = draft.get_or_compute(read_options, lambda: read_table(draft.data, read_options))
    with read_options_area:
        sheet = show_sheet_control(draft, table.sheets)
    if sheet is None:
        return table
    return draft.get_or_compute(
        (read_options, sheet), lambda: read_table(draft.data, replace(read_options, sheet=sheet))
    )


def _load_validation_table(draft: UploadDraft, read_options: ReadOptions) -> Table | None:
    if not (upload := draft.validation):
        return None
    return draft.get_or_compute(
        ("validation", read_options), lambda: read_validation_table(upload.data, read_options)
    )


def _describe_active_dataset() -> str:
    active_dataset = query_params.find_active_dataset()
    return f"The pages still use {quote_text(active_dataset.title)}." if active_dataset else ""


def _show_confirmation(draft: UploadDraft, prepared_dataset: PreparedDataset) -> None:
    dataset, example, active_dataset = (
        prepared_dataset.dataset,
        draft.example_dataset,
        query_params.find_active_dataset(),
    )
    if example and (example.target, example.task) == (dataset.target, dataset.task):
        dataset = replace(dataset, settings=example.settings)
    origin, input_kind = None, "model" if dataset.model else "table"
    if dataset.model:
        lesson = load_model_with_spinner(dataset, "Checking the model at every node")
        dataset, origin = lesson.dataset, lesson.run.origin
    # Handle the click here, because the button's callback sees only the previous run's cells.
    if st.session_state.pop("activation_requested", False):
        activate_draft(draft, dataset)
        st.rerun()  # This updates the menu's links with the new dataset.
    summary = (
        summarize_dataset(dataset, None if origin else dataset.one_hot_width)
        if len(dataset.y)
        else "a model alone."
    )
    st.markdown(f"**{escape_markdown(dataset.title.strip())}:** {escape_markdown(summary)}")
    if origin:
        (st.success if origin.agrees else st.warning)(escape_markdown(str(origin)))
        if origin.differing:
            st.caption("If training sampled rows or columns, give its seed and rates in any page's sidebar.")
    if stale_settings := query_params.find_stale_settings(dataset):
        st.caption(
            escape_markdown(
                f"Using this {input_kind} clears {' and '.join(stale_settings)}, made for other data."
            )
        )
    is_active = active_dataset is not None and active_dataset.digest == dataset.digest
    with st.container(horizontal=True, vertical_alignment="center", key="offer"):
        st.button(
            f"Use this {input_kind}",
            "use",
            type="secondary" if is_active else "primary",
            on_click=lambda: st.session_state.update(activation_requested=True),
        )
        if is_active:
            sample_prefix = "a sample of " if "sample" in st.query_params else ""
            st.markdown(f"**✓ Every page now uses {sample_prefix}this {input_kind}.**", width="content")
            for label, url in query_params.build_next_links(origin):
                st.html(Markup('<a href="{}">{} →</a>').format(url, label), width="content")
        elif active_dataset:
            st.caption(escape_markdown(_describe_active_dataset()))


def _show_notes(source: PreparedDataset | Table) -> None:
    notes = [f"- {escape_markdown(note)}" for note in source.notes]
    if notes:
        st.warning("\n".join(notes[:VISIBLE_NOTE_COUNT]))
    if notes[VISIBLE_NOTE_COUNT:]:
        st.expander(f"{len(notes) - VISIBLE_NOTE_COUNT:,} more").markdown(
            "\n".join(notes[VISIBLE_NOTE_COUNT:])
        )


def _show_preview(draft: UploadDraft, table: Table, prepared_dataset: PreparedDataset | None) -> None:
    if not draft.example_dataset:
        st.caption(escape_markdown(table.read_summary))
    st.html(render_preview(table, prepared_dataset))
