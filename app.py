"""The app's entry point: `xgb-edu`, or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from xgb_edu.server.cookie import BrowserCookieMiddleware
from xgb_edu.server.lifespan import manage_lifespan
from xgb_edu.server.routes import create_routes
from xgb_edu.server.shell import run_page


def main() -> None:
    # Defined here because Streamlit looks for pages/ in the directory of this function's module.
    run_page()


app = st.App(
    main, routes=create_routes(), middleware=[Middleware(BrowserCookieMiddleware)], lifespan=manage_lifespan
)
