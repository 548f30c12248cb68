"""How the search for splits is made fast."""

import streamlit as st

from xgb_edu.ui.speed import bins, clock, sorting
from xgb_edu.ui.tabbed import show_tabs

st.title("Fast splits")
st.fragment(show_tabs)(
    "speed",
    {
        "sorting": ("Sort once", sorting.sort_once),
        "blocks": ("Column blocks", sorting.column_blocks),
        "threads": ("Threads", clock.threads),
        "histograms": ("Histograms", bins.histograms),
        "subtraction": ("Sibling subtraction", bins.subtraction),
        "quantiles": ("Quantiles by h", bins.weighted_quantiles),
        "growth": ("Rows and features", clock.growth),
    },
)
