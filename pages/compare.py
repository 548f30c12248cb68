"""The engine against the real library."""

import streamlit as st

from xgb_edu.ui.breakdown import guarded
from xgb_edu.ui.compare import downloads, proof, questions
from xgb_edu.ui.tabbed import show_tabs

st.title("Real XGBoost")
show_tabs(
    "compare",
    {
        "trees": ("Node by node", guarded(proof.node_by_node)),
        "questions": ("Twelve questions", st.fragment(questions.answers)),
        "download": ("Model and script", downloads.take_away),
    },
)
