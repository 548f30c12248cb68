"""What this is, the way in, and the map of the course."""

import streamlit as st

from xgb_edu.glossary import GLOSSARY
from xgb_edu.ui.course import COURSE
from xgb_edu.views.text import as_markdown

st.title("See how XGBoost thinks")
st.markdown(
    "XGBoost adds up many small trees, each built to correct the ones before it. Here you can watch that "
    "happen **one split at a time**, with every gradient, gain and leaf value worked out in front of you. "
    "The trees are the very ones that the real library builds."
)
if st.button("Start stepping", type="primary"):
    st.switch_page("pages/train.py")

st.subheader("The course", anchor=False)
ACROSS = 4
for first in range(0, len(COURSE), ACROSS):
    for number, (column, stop) in enumerate(zip(st.columns(ACROSS), COURSE[first:], strict=False), first + 1):
        with column.container(border=True, height="stretch"):
            st.page_link(stop.file, label=f"**{number} · {stop.title}**")
            st.markdown(as_markdown(stop.question))

with st.expander("Glossary"):
    st.markdown("\n".join(f"- **{term}**: {as_markdown(words)}" for term, words in GLOSSARY.items()))
