"""The three input widgets. Each `show_` function takes the previous draft and returns the current one."""

import io
import secrets
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from ...data import builtin
from ...data.dataset import ModelFile
from ...engine.errors import InputError
from ...formatting.names import escape_markdown
from ...interop.model_dataset import prepare_model_only
from ...interop.saved_model import read_model
from ...table_io import limits
from ...table_io.formats import is_model
from ...table_io.read_options import quote_text
from .. import streamlit_internals
from .draft import UploadDraft, UploadedFile, clear_draft, find_latest_draft, store_draft
from .model_loading import load_model_with_spinner

PASTE_PLACEHOLDER = (
    "hours  slept  score\n1      8      52\n2      5      55\n4      7      71\n6      6      80"
)


def show_uploader(draft: UploadDraft | None) -> UploadDraft | None:
    label = "CSV, TSV, space-separated text, xlsx, Parquet, ARFF or LIBSVM, and your XGBoost model if you have one"
    uploads = _receive_files("uploader", label, accepts_multiple=True)
    st.container(key="too-large").error(
        f"A file was not taken. The limit is {limits.MAX_MEGABYTES} MB: for a larger one, use a sample of its rows."
    )
    if uploads:
        _finish_upload("uploader", *_apply_uploads(draft, uploads))
    for message in st.session_state.get("upload_errors", ()):
        st.error(escape_markdown(message))
    if draft and draft.model:
        if draft.data:
            st.caption(
                escape_markdown(
                    f"Tables are read for the model {quote_text(draft.model.name)} until you remove it."
                )
            )
        with st.container(horizontal=True):
            if st.button("Remove the model"):
                _store_and_rerun(
                    replace(draft, model=None, validation=None, widget_values=dict(draft.widget_values))
                    if draft.data
                    else None
                )
            if draft.data and st.button("Remove the table"):
                _store_and_rerun(_attach_file(None, *draft.model))
        if draft.data:
            _show_validation_uploader(draft)
    return draft


def _receive_files(state_key: str, label: str, accepts_multiple: bool) -> list[UploadedFile]:
    """Show an uploader whose widget key is stored under `state_key`, and return its files."""
    key = st.session_state.setdefault(state_key, secrets.token_hex())
    value = st.file_uploader(label, None, accepts_multiple, key, max_upload_size=limits.MAX_MEGABYTES)
    files = value if isinstance(value, list) else [value] if value else []
    # Browsers send the quotation marks in a file's name as %22.
    return [UploadedFile(file.name.replace("%22", '"'), file.getvalue()) for file in files]


def _finish_upload(state_key: str, draft: UploadDraft | None, errors: Sequence[str] = ()) -> None:
    """Release the uploaded files, replace their uploader with an empty one, and rerun the page."""
    streamlit_internals.release_uploaded_files()
    del st.session_state[st.session_state[state_key]], st.session_state[state_key]
    _store_and_rerun(draft, errors)


def _show_validation_uploader(draft: UploadDraft) -> None:
    if draft.validation:
        st.caption(escape_markdown(f"The validation table is {quote_text(draft.validation.name)}."))
        if st.button("Remove the validation table"):
            _store_and_rerun(replace(draft, validation=None, widget_values=dict(draft.widget_values)))
        return
    if not st.toggle("Add a validation table"):
        return
    label = "The rows that the model was validated on, with the same columns"
    for upload in _receive_files("validation uploader", label, accepts_multiple=False):
        if not upload.data or is_model(upload.data):
            message = f"{quote_text(upload.name)} was refused. The file is not a table."
            _finish_upload("validation uploader", draft, [message])
        _finish_upload(
            "validation uploader", replace(draft, validation=upload, widget_values=dict(draft.widget_values))
        )


def _apply_uploads(
    draft: UploadDraft | None, uploads: Sequence[UploadedFile]
) -> tuple[UploadDraft | None, list[str]]:
    """Return the updated draft, and error messages that name every file of `uploads` that it does not include."""
    model_count = sum(is_model(data) for _, data in uploads)
    for kind, file_count in (("table", len(uploads) - model_count), ("model", model_count)):
        if file_count > 1:
            names = ", ".join(quote_text(name) for name, _ in uploads)
            return draft, [
                f"{file_count} {kind}s were uploaded together, so none of these files was read: {names}. "
                "Upload one table, one model, or one of each."
            ]
    errors = []
    # The model is last, so that it is parsed and cached under the final draft's id.
    for name, data in sorted(uploads, key=lambda upload: is_model(upload.data)):
        try:
            if not data:
                raise InputError("The file is empty.")
            candidate = _attach_file(draft, name, data)
            if is_model(data):
                _validate_model(candidate, ModelFile(name, data))
            draft = candidate
        except InputError as error:
            errors.append(f"{quote_text(name)} was refused. {error}")
    return draft, errors


def _validate_model(draft: UploadDraft, model: ModelFile) -> None:
    """Raise InputError if `model` cannot be opened on its own: in the draft, it would block every table."""
    saved_model = draft.get_or_compute("model", lambda: read_model(model.data))
    load_model_with_spinner(prepare_model_only(model, saved_model).dataset, "Opening the model")


def _attach_file(draft: UploadDraft | None, name: str, data: bytes) -> UploadDraft:
    """Return `draft` with its model or its table replaced, depending on the file type of `data`."""
    draft = draft or UploadDraft("upload", "", b"")
    if is_model(data):
        return replace(draft, model=ModelFile(name, data), widget_values=dict(draft.widget_values))
    return UploadDraft("upload", name, data, model=draft.model)


def _store_and_rerun(draft: UploadDraft | None, errors: Sequence[str] = ()) -> None:
    st.session_state["upload_errors"] = errors
    if draft:
        store_draft(draft)
    else:
        clear_draft("upload")
    st.rerun()


def show_paste_input(draft: UploadDraft | None) -> UploadDraft | None:
    previous_text = draft.data.decode() if draft else ""
    label = "Type a table, or paste cells from a spreadsheet"
    text = st.text_area(label, previous_text, placeholder=PASTE_PLACEHOLDER, height=150, key="text")
    st.button("Read it")  # Clicking removes focus from the text area, which submits its text.
    if not text.strip():
        if draft:
            clear_draft("paste")
        return None
    data = text.encode(errors="replace")
    limits.check_byte_count(len(data), "The text is")
    return UploadDraft(
        "paste", "Pasted table", data, widget_values=dict(draft.widget_values) if draft else {}
    )


def show_example_editor(draft: UploadDraft | None) -> UploadDraft:
    titles = {key: dataset.title for key, dataset in builtin.load_datasets().items()}
    keys = sorted(titles, key=lambda key: key != "six_rows")
    key = st.selectbox(
        "Start from", keys, keys.index(draft.example_key) if draft else 0, titles.__getitem__, key="example"
    )
    unedited_draft = UploadDraft(
        "edit", f"{titles[key]} (edited)", _to_tsv(pd.DataFrame(builtin.format_dataset_cells(key))), key
    )
    draft = draft if draft and draft.example_key == key else find_latest_draft(f"edit{key}") or unedited_draft
    grid = st.container()
    if is_reset := st.button("Reset the edits"):
        draft = replace(unedited_draft, widget_values=draft.widget_values)
    # The data editor stores edits relative to its initial cells, so new cells need a new widget key.
    editor_key, edited_example_key, initial_data = st.session_state.get("editing", ("", "", b""))
    if is_reset or edited_example_key != key or editor_key not in st.session_state:
        editor_key, _, initial_data = st.session_state["editing"] = secrets.token_hex(), key, draft.data
    cells = pd.read_csv(io.BytesIO(initial_data), sep="\t", dtype=str, keep_default_na=False)
    cells = grid.data_editor(
        cells, key=editor_key, num_rows="dynamic", hide_index=True, height=205, row_height=25
    )
    return replace(draft, data=_to_tsv(cells), widget_values=dict(draft.widget_values))


def _to_tsv(cells: pd.DataFrame) -> bytes:
    return cells.to_csv(sep="\t", index=False).encode(errors="replace")
