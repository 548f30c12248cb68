"""Problems to work by hand, and worksheets of them."""

import streamlit as st

from xgb_edu.ui.practice import place, problems, sheets
from xgb_edu.ui.tabbed import show_tabs

SECTIONS = {
    place.PROBLEMS: ("Problems", problems.show_problem),
    place.WORKSHEET: ("Worksheet to print", sheets.show_worksheet),
}

st.title("Practice")
with st.container():  # a message about the link must not shift the tabs, which would lose their state
    place.follow_link()
show_tabs("practice", SECTIONS, write_at=False)
