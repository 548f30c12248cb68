"""The Streamlit shell, which routes to a page and mounts the frontend component."""

from importlib.resources import files

import streamlit as st

from ..course import COURSE
from ..course import assets as course_assets
from ..lecture.assets import SCRIPT, STYLE
from ..scenes import assets

CSS = (files(__package__) / "shell.css").read_text("utf-8") + assets.build_style_sheet(COURSE) + STYLE
CSS += course_assets.STYLE
_JS = assets.build_script(COURSE, "served") + SCRIPT + course_assets.SERVED_SCRIPT


def run_page() -> None:
    st.set_page_config(page_title="xgb_edu", layout="wide")
    pages = [
        st.Page(
            f"pages/{chapter.page}.py",
            title=chapter.title,
            url_path=chapter.page,
            default=chapter is COURSE[0],
        )
        for chapter in COURSE
    ]
    st.navigation(pages, position="hidden").run()


def show_chapter(page: str) -> None:
    st.components.v2.component("xgb_stage", css=CSS, js=_JS, isolate_styles=False)(
        key="stage", data={"page": page}
    )
