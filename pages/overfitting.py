"""Overfitting and its remedies."""

import streamlit as st

from xgb_edu.ui.breakdown import guarded
from xgb_edu.ui.overfitting import growth, remedies
from xgb_edu.ui.tabbed import show_tabs

st.title("Overfitting")
show_tabs(
    "overfitting",
    {
        "remedies": ("Before and after", guarded(remedies.side_by_side)),
        "range": ("One parameter's range", guarded(remedies.across_range)),
        "growth": ("Level-wise or leaf-wise", guarded(growth.order)),
        "pruning": ("Pruning or stopping", guarded(growth.pruning)),
    },
)
