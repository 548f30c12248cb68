"""What trees make of gaps and rare columns."""

import streamlit as st

from xgb_edu.ui.sparse import categories, missing, wide
from xgb_edu.ui.tabbed import show_tabs

st.title("Sparse data")
st.fragment(show_tabs)(
    "sparse",
    {
        "missing": ("Missing values", missing.missing_values),
        "linear": ("Logistic regression against trees", wide.linear_against_trees),
        "one-hot": ("One-hot against codes", categories.one_hot),
    },
)
