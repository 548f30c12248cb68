"""How sums of trees become probabilities."""

import streamlit as st

from xgb_edu.ui import blocks, session
from xgb_edu.ui.classification import binary, multiclass
from xgb_edu.ui.tabbed import show_tabs

SECTIONS = {
    "sigmoid": ("Margin to probability", binary.show_row),
    "leaf": ("A leaf is a step", binary.show_leaf),
    "cover": ("Cover shrinks", binary.show_cover),
    "trees": ("A tree for each class", multiclass.show_trees),
    "softmax": ("Softmax", multiclass.show_softmax),
    "regions": ("Regions", multiclass.show_regions),
    "doubled-h": ("The doubled h", multiclass.show_doubled_h),
}

st.title("Classification")
if session.viewer().dataset.classes:
    show_tabs("classification", SECTIONS)
else:
    reason = "This target is a number, so there are no classes to give probabilities to."
    blocks.offer(reason, "moons", "penguins", "dosage_classification")
