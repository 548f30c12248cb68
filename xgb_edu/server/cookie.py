"""A random cookie that identifies a browser, so that an upload outlives its Streamlit session."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE_NAME = "xgb_edu_browser"
_MAX_AGE_SECONDS = 24 * 3600


class BrowserCookieMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    request_cookie = HTTPConnection(scope).cookies.get(COOKIE_NAME, "")
                    browser_id = (
                        request_cookie
                        if re.fullmatch(r"[\w-]{32}", request_cookie, re.ASCII)
                        else secrets.token_urlsafe(24)
                    )
                    headers.append(
                        "set-cookie",
                        f"{COOKIE_NAME}={browser_id}; Max-Age={_MAX_AGE_SECONDS}; Path=/; HttpOnly; SameSite=Lax",
                    )
                    # A shared cache could otherwise serve the same cookie to two clients.
                    headers["cache-control"] = "no-store"
            await send(message)

        await self.app(scope, receive, send_with_cookie)
