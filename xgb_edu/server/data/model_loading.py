"""Load and verify an uploaded model during a run of the data page's script."""

import streamlit as st

from ...analysis import Lesson
from ...data.dataset import Dataset
from ...scenes.client import ClientContext
from ...scenes.progress import ComputationCancelled, Requester, use_requester
from ...scenes.state import load_model_lesson
from .. import streamlit_internals
from . import query_params


def load_model_with_spinner(dataset: Dataset, spinner_text: str) -> Lesson:
    """Return the lesson of `dataset.model`. If the session disconnects first, stop the script."""
    try:
        with (
            st.spinner(spinner_text),
            use_requester(Requester(streamlit_internals.create_disconnection_check())),
        ):
            return load_model_lesson(ClientContext(query_params.get_browser_id()), dataset, {})
    except ComputationCancelled:
        st.stop()
