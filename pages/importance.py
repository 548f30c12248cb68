"""Which features mattered, and to which prediction."""

import streamlit as st

from xgb_edu.ui.importance import counting, trials
from xgb_edu.ui.tabbed import show_tabs

SECTIONS = {
    "types": ("Five rankings", counting.show_types),
    "trees": ("Tree by tree", counting.show_trees),
    "gini": ("Gain and Gini", trials.show_gini),
    "noise": ("Fooled by noise", trials.show_noise),
    "waterfall": ("One prediction", counting.show_waterfall),
}

st.title("Importance")
show_tabs("importance", SECTIONS)
