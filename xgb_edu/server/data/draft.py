"""An upload that is not necessarily active yet. Drafts are stored per browser, so they outlive a session."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import streamlit as st

from ...data import builtin
from ...data.dataset import Dataset, ModelFile
from ...scenes.client import PRIVATE_CACHE, get_upload_id
from ...table_io.read_options import ReadOptions
from .. import upload_store
from . import query_params

_READ_OPTIONS_BY_SOURCE = {
    "upload": ReadOptions(),
    "paste": ReadOptions("utf-8"),
    "edit": ReadOptions("utf-8", "tab", header=True, skip=0),
}


class UploadedFile(NamedTuple):
    name: str
    data: bytes


@dataclass(frozen=True, eq=False)
class UploadDraft:
    source: str
    title: str
    data: bytes
    example_key: str = ""  # The key of the built-in dataset that this draft edits.
    widget_values: dict[str, Any] = field(default_factory=dict)  # Keyed by widget key.
    model: ModelFile | None = None  # If `data` is empty, the draft has a model but no table.
    validation: UploadedFile | None = None  # The model's validation table.

    @cached_property
    def id(self) -> str:
        if not self.model:
            return self._table_id
        digest = hashlib.sha256((self._table_id + self.model.name).encode() + self.model.data)
        if self.validation:
            digest.update(self.validation.name.encode() + self.validation.data)
        return digest.hexdigest()[:10]

    @cached_property
    def _table_id(self) -> str:
        digest = hashlib.sha256(repr((self.source, self.title)).encode())
        digest.update(self.data)
        return digest.hexdigest()[:10]

    @property
    def widget_prefix(self) -> str:
        """The prefix of widget keys. The widgets are reset when it changes."""
        return self._table_id if self.source == "upload" else self.source + self.example_key

    @property
    def read_options(self) -> ReadOptions:
        """The read options that `source` implies."""
        return _READ_OPTIONS_BY_SOURCE[self.source]

    @property
    def example_dataset(self) -> Dataset | None:
        return builtin.load(self.example_key) if self.example_key else None

    def get_or_compute[T](self, key: object, compute: Callable[[], T]) -> T:
        """Return a value derived from this draft, through the short-lived PRIVATE_CACHE."""
        with st.spinner("Reading the model and its table" if self.model else "Reading the table"):
            return PRIVATE_CACHE.get_or_compute((query_params.get_browser_id(), self.id, key), compute)


def store_draft(draft: UploadDraft) -> UploadDraft:
    """Store `draft` and put its id in the URL. A stored draft with the same id keeps its widget values."""
    draft = _get_draft(draft.id) or draft
    upload_store.put_entry(query_params.get_browser_id(), ("draft", draft.id), draft)
    for source_key in {draft.source, draft.source + draft.example_key}:
        upload_store.put_entry(query_params.get_browser_id(), ("latest draft", source_key), draft.id)
    query_params.update_query(draft=draft.id)
    return draft


def activate_draft(draft: UploadDraft, dataset: Dataset) -> None:
    query_params.activate_dataset(dataset)
    upload_store.put_entry(query_params.get_browser_id(), ("draft of", get_upload_id(dataset)), draft.id)


def clear_draft(source: str) -> None:
    upload_store.put_entry(query_params.get_browser_id(), ("latest draft", source), None)
    query_params.update_query(draft=None)


def find_linked_draft() -> UploadDraft | None:
    """Return the draft that the URL names, or else the draft of the active dataset."""
    draft_id = st.query_params.get("draft")
    if not draft_id and (active_dataset := query_params.find_active_dataset()):
        draft_id = upload_store.get_entry(
            query_params.get_browser_id(), ("draft of", get_upload_id(active_dataset))
        )
    return _get_draft(draft_id)


def find_latest_draft(source_key: str) -> UploadDraft | None:
    return _get_draft(upload_store.get_entry(query_params.get_browser_id(), ("latest draft", source_key)))


def _get_draft(draft_id: str | None) -> UploadDraft | None:
    return upload_store.get_entry(query_params.get_browser_id(), ("draft", draft_id))
