"""The data page's layout: select a source, review the parsed table, and activate it for every page."""

from collections.abc import Callable
from importlib.resources import files
from typing import NamedTuple

import streamlit as st

from ...course import COURSE, DATA
from ...course.assets import SERVED_SCRIPT
from ...engine.errors import InputError
from ...engine.validation import MAX_CLASS_COUNT
from ...formatting.names import escape_markdown
from ...scenes.frame import render_toolbar
from ...table_io import limits
from .. import upload_store
from ..shell import CSS
from . import query_params, sources
from .draft import UploadDraft, find_latest_draft, find_linked_draft, store_draft
from .review import show_review

_CSS = CSS + (files(__package__) / "page.css").read_text("utf-8")
_JS = (files(__package__) / "page.js").read_text("utf-8") + SERVED_SCRIPT


class UploadSource(NamedTuple):
    label: str
    show_input: Callable[[UploadDraft | None], UploadDraft | None]


SOURCES = {
    "upload": UploadSource("Upload a file", sources.show_uploader),
    "paste": UploadSource("Paste a table", sources.show_paste_input),
    "edit": UploadSource("Edit an example", sources.show_example_editor),
}
NO_COOKIE_MESSAGE = """This page needs a cookie, by which the server keeps your table apart from other people's, and it
received none. Allow cookies for this site and reload. If the app is inside another page, open it in a tab of its own.
The lessons work without a cookie on the built-in data."""
MISSING_UPLOAD_MESSAGE = """The server does not hold this link's table for this browser, so it is not in use.
Bring it again, and you will go on with the same settings."""
WELCOME_MESSAGE = f"""
Bring one row for each sample. One column is the target, which the model predicts. The other columns are the features.
You will see how each column was read, and can correct that, before any page uses it.

- Text becomes yes/no features, such as “island is Dream”.
- Blank cells, `NA` and `?` are missing values. Each split learns a default direction for them.
- Row numbers, ids, dates and free text are excluded unless you add them.
- To see inside a model that you have trained, upload its `model.json` and the rows that it was trained on.
  You can then add its validation rows.

A table can have up to {limits.MAX_MEGABYTES} MB, {limits.MAX_ROW_COUNT:,} rows, {limits.MAX_COLUMN_COUNT:,} columns
and {MAX_CLASS_COUNT} classes. It stays in the server's memory, for this browser alone, until you have been away
for {upload_store.TTL_SECONDS // 3600} hours.
"""


def show_page() -> None:
    st.set_page_config(page_title=f"{DATA.title} · xgb_edu")
    st.components.v2.component("xgb_menu", css=_CSS, js=_JS, isolate_styles=False)(
        key="menu",
        data={
            "bar": str(render_toolbar(COURSE, DATA, query=query_params.build_persistent_query())),
            "maxBytes": limits.MAX_BYTES,
        },
    )
    if not query_params.get_browser_id():
        st.error(NO_COOKIE_MESSAGE)
        return
    source, draft = _select_source_and_draft()
    notice = st.empty()
    controls_column, preview_column = st.container(key="columns").columns([1, 2], gap="medium")
    try:
        with controls_column:
            draft = SOURCES[source].show_input(draft)
        draft = draft and store_draft(draft)
    except InputError as error:
        preview_column.error(escape_markdown(str(error)))
        return
    if query_params.find_active_dataset():
        _watch_table()
    if query_params.is_upload_missing():
        notice.warning(MISSING_UPLOAD_MESSAGE)
    elif not draft and "draft" in st.query_params:
        notice.warning("This upload has expired on the server. Upload it again.")
    if draft:
        show_review(draft, controls_column, preview_column)
    else:
        preview_column.container(key="welcome").markdown(WELCOME_MESSAGE)


@st.fragment(run_every=60)
def _watch_table() -> None:
    """Rerun the page if the active table has expired. Streamlit also runs this fragment on reconnection."""
    if not query_params.find_active_dataset():
        st.rerun()


def _select_source_and_draft() -> tuple[str, UploadDraft | None]:
    draft, source_key, source_names = find_linked_draft(), query_params.get_source_key(), list(SOURCES)
    requested_source = st.query_params.get(source_key, "")
    previous_source = requested_source if requested_source in SOURCES else draft.source if draft else "upload"
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.title(DATA.question, width="content", anchor=False)
        source = st.radio(
            "Source",
            source_names,
            source_names.index(previous_source),
            lambda name: SOURCES[name].label,
            key="source",
            horizontal=True,
            label_visibility="collapsed",
            width="content",
        )
    if source != previous_source:
        query_params.update_query(**{source_key: source}, draft=None)
        st.session_state.pop("upload_errors", None)
        draft = find_latest_draft(source)
    elif not draft and ("draft" in st.query_params or query_params.is_upload_missing()):
        return source, None  # Do not substitute another draft for an expired one.
    return source, draft if draft and draft.source == source else find_latest_draft(source)
