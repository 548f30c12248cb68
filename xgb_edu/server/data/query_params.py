"""The data page's URL state: the active dataset, the displayed draft and the page to return to."""

import streamlit as st

from ...analysis.lesson import build_release_override
from ...analysis.url_settings import CONSTRAINT_NAMES
from ...data.dataset import UPLOAD_KEY, Dataset
from ...engine.origin import Origin
from ...scenes import build_navigation
from ...scenes.client import get_upload_id
from ...scenes.url_state import DATA_KEYS, SETTING_KEYS
from .. import upload_store
from ..cookie import COOKIE_NAME
from ..routes import SCENE_PAGES


def get_browser_id() -> str:
    return st.context.cookies.get(COOKIE_NAME, "")


def update_query(**updates: str | None) -> None:
    query = st.query_params.to_dict()
    new_query = {name: text for name, text in (query | updates).items() if text}
    if new_query != query:
        st.query_params.from_dict(new_query)


def get_source_key() -> str:
    """Return the URL key that selects the source. If `back` is set, `at` belongs to the scene to return to."""
    return "from" if "back" in st.query_params else "at"


def find_active_dataset() -> Dataset | None:
    if st.query_params.get("dataset") != UPLOAD_KEY:
        return None
    return upload_store.find_table(get_browser_id(), st.query_params.get("table", ""))


def is_upload_missing() -> bool:
    return st.query_params.get("dataset") == UPLOAD_KEY and not find_active_dataset()


def find_stale_settings(dataset: Dataset) -> list[str]:
    """Return the URL's settings that are invalid for `dataset`.

    These are constraints whose feature indices would change meaning or, if either the active dataset or
    `dataset` has a model, all settings except `release`, which `_resolve_release` handles.
    """
    active_dataset = find_active_dataset()
    if st.query_params.get("table") == get_upload_id(dataset):
        return []
    if dataset.model or (active_dataset and active_dataset.model):
        return [name for name in SETTING_KEYS if name in st.query_params and name != "release"]
    if active_dataset and active_dataset.features == dataset.features:
        return []
    return [name for name in CONSTRAINT_NAMES if name in st.query_params]


def _resolve_release(dataset: Dataset) -> str | None:
    """Return the URL's `release` for `dataset`. A URL that already names the table keeps its own, or none."""
    if dataset.model:
        return None
    is_linked = st.query_params.get("table") == get_upload_id(dataset)
    return st.query_params.get(
        "release", None if is_linked else build_release_override(dataset).get("release")
    )


def activate_dataset(dataset: Dataset) -> None:
    # Keep `sample` only when restoring the table that the URL names. Otherwise use every row.
    is_restoring = is_upload_missing() and st.query_params.get("table") == get_upload_id(dataset)
    sample = st.query_params.get("sample") if is_restoring else None
    cleared_settings = dict.fromkeys(find_stale_settings(dataset))
    update_query(
        dataset=UPLOAD_KEY,
        table=upload_store.store_table(get_browser_id(), dataset),
        sample=sample,
        only=None,
        release=_resolve_release(dataset),
        **cleared_settings,
    )


def build_persistent_query() -> str:
    """Return the query string for a link to any chapter."""
    return build_navigation(
        **{
            name: text
            for name, text in st.query_params.items()
            if name in (*DATA_KEYS, *SETTING_KEYS, "notation")
        }
    )


def build_next_links(origin: Origin | None) -> list[tuple[str, str]]:
    """Return the label and relative URL of each link that is shown after "Use this table"."""
    return_page, data_page_keys = st.query_params.get("back"), ("back", "draft", get_source_key())
    query = {name: text for name, text in st.query_params.items() if name not in data_page_keys}
    if return_page in SCENE_PAGES:
        return [
            (
                "Go back to where you were",
                build_navigation("./" if return_page == "home" else return_page, **query),
            )
        ]
    if origin:
        tree_page = "train" if origin.has_gradients else "overview"
        labels_by_page = {
            tree_page: "Its trees",
            "importance": "Its importances",
            "predict": "Its predictions",
        }
        return [(label, build_navigation(page, **query)) for page, label in labels_by_page.items()]
    return [("Step through training", build_navigation("train", **query))]
