"""Simulate a student's actions, with the frame requests and prefetches that `scenes/static/stage.js` makes."""

import gzip
import html
import json
import re
import urllib.request
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

import numpy as np

from xgb_edu.scenes.frame import Frame
from xgb_edu.scenes.url_state import build_navigation

_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_SLIDER_PATTERN = re.compile(r'<input type="range" name="([^"]+)"[^>]* data-stops="([^"]+)"')
# The remaining actions are Next, as is an action whose control the scene lacks.
SLIDER_PROBABILITY, SETTING_PROBABILITY = 0.4, 0.2


class Location(NamedTuple):
    page: str
    query: str

    def apply_navigation(self, navigation: str, frame: Frame) -> Location:
        page, _, changes_text = navigation.partition("?")
        if page:
            return Location(page, changes_text)
        changes = dict(parse_qsl(changes_text, keep_blank_values=True))
        reset_keys = {key for name in changes for key in frame["resets"].get(name, [])}
        query = {key: value for key, value in parse_qsl(self.query) if key not in reset_keys} | changes
        return Location(self.page, urlencode(sorted(item for item in query.items() if item[1])))


def request_frame(url: str, location: Location, cookie: str = "") -> bytes:
    """Return a frame's JSON from the server at `url`, which compresses it as for a browser."""
    headers = {"Accept-Encoding": "gzip", "Cookie": cookie}
    request = urllib.request.Request(
        f"{url}/stage/frame?_page={location.page}&{location.query}", None, headers
    )
    with _OPENER.open(request, timeout=300) as response:
        content = response.read()
        return gzip.decompress(content) if response.headers["Content-Encoding"] == "gzip" else content


class Student:
    """A browser tab that presses Next, moves a slider or changes `reg_lambda`, at random."""

    def __init__(self, fetch_json: Callable[[Location], bytes], location: Location, seed: int) -> None:
        self._fetch_json, self._rng = fetch_json, np.random.default_rng(seed)
        self._frames: dict[Location, Frame] = {}
        self._adjacent_navigations: list[str] = []  # To the stops beside the slider that was just moved.
        self._show_frame(location)

    def _get_frame(self, location: Location) -> Frame:
        if location not in self._frames:
            self._frames[location] = json.loads(self._fetch_json(location))
        return self._frames[location]

    def _show_frame(self, location: Location) -> None:
        self.frame = self._get_frame(location)
        self.location = location.apply_navigation(self.frame["fix"], self.frame)
        self._frames.setdefault(self.location, self.frame)

    def _choose_navigation(self) -> str:
        self._adjacent_navigations, draw, panels = [], self._rng.random(), self.frame["panels"]
        sliders = _SLIDER_PATTERN.findall(panels.get("words", ""))
        if draw < SLIDER_PROBABILITY and sliders:
            key, stops_json = sliders[self._rng.integers(len(sliders))]
            stops = [build_navigation(**{key: value}) for value, _ in json.loads(html.unescape(stops_json))]
            index = int(self._rng.integers(len(stops)))
            self._adjacent_navigations = stops[max(0, index - 1) : index + 2]
            return stops[index]
        if draw > 1 - SETTING_PROBABILITY and 'name="reg_lambda"' in panels["sidebar"]:
            return build_navigation(reg_lambda=self._rng.integers(2, 100) / 10)
        return self.frame["moves"].get("next", "start?")

    def perform_action(self) -> None:
        self._show_frame(self.location.apply_navigation(self._choose_navigation(), self.frame))

    def prefetch_frames(self) -> None:
        location, frame = self.location, self.frame
        for _ in range(frame.get("ahead", 1)):
            if "next" in frame["moves"]:
                location = location.apply_navigation(frame["moves"]["next"], frame)
                frame = self._get_frame(location)
        moves = self.frame["moves"]
        for navigation in filter(None, (moves.get("back"), moves.get("play"), *self._adjacent_navigations)):
            self._get_frame(self.location.apply_navigation(navigation, self.frame))
