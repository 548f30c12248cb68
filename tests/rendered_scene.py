"""Render scenes to frames without a browser."""

import html
import re
from urllib.parse import parse_qsl

from xgb_edu.course import COURSE
from xgb_edu.scenes.client import ClientContext
from xgb_edu.scenes.frame import build_download, create_context, render_frame


class RenderedScene:
    """The frame of a URL such as "speed?at=histograms&dataset=moons".

    `table` simulates an upload, and `lesson` the fixed run of a standalone file.
    """

    def __init__(self, url, table=None, is_narrow=False, lesson=None):
        self.page, _, query = url.partition("?")
        self.query, self.table = dict(parse_qsl(query)), table
        if table is not None:
            self.query["dataset"] = "upload"
        self.client = ClientContext("a test", lambda _: table, is_narrow=is_narrow, lesson=lesson)
        self.context = create_context(COURSE, self.page, self.query, self.client)
        self.frame = render_frame(self.context, COURSE)
        self.panels = self.frame["panels"]
        undeclared_keys = self.context.referenced_keys - self.context.declared_keys
        assert self.error_message or not undeclared_keys, (
            f"{url} refers to undeclared controls: {undeclared_keys}"
        )

    def get_text(self, *panels):
        """Return the text of `panels`, by default all except the toolbar, sidebar and footer."""
        names = panels or [name for name in self.panels if name not in ("bar", "sidebar", "folds")]
        markup = re.sub(
            r"</?(m[a-z]+|b|i|sub|code)\b[^>]*>", "", " ".join(self.panels[name] for name in names)
        )
        return " ".join(html.unescape(re.sub("<[^>]+>", " ", markup)).split())

    @property
    def error_message(self):
        """The error displayed instead of the figures, or None."""
        match = re.search(r'class="instead"><p role="alert">(.*?)</p>', self.panels.get("pictures", ""))
        return match and html.unescape(match[1])

    def find_link(self, label):
        """Return the navigation of the first link or button whose text contains `label`."""
        buttons = re.findall(r'data-move="([^"]*)"[^>]*>([^<]*)', "".join(self.panels.values()))
        return next(html.unescape(navigation) for navigation, text in buttons if label in html.unescape(text))

    def download_file(self, name):
        content = build_download(create_context(COURSE, self.page, self.query, self.client), name)
        if isinstance(content, str):
            return content.encode()
        return content if isinstance(content, bytes) else b"".join(content)
