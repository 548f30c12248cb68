"""Select the URL states of a scene that a static site includes, and render their frames."""

import html
import re
from collections.abc import Iterable, Mapping
from urllib.parse import parse_qsl, urlencode

from ...analysis import Lesson
from ...analysis.timeline import Step
from ...chapters.player.cursor import CANDIDATE_SLOT, grade_guess
from ...chapters.player.side import LISTED_FEATURE_COUNT
from ...course import COURSE
from ...data.dataset import Dataset
from ...rendering import canvas, selection
from ...scenes import SceneContext
from ...scenes.client import ClientContext
from ...scenes.frame import Frame, create_context, render_frame, slugify
from ...scenes.url_state import DATA_KEYS, FRONTEND_KEYS, SETTING_KEYS, Query, build_navigation

MAX_FRAMES_PER_SCENE = 110  # Above this limit, controls vary only one at a time.
MAX_PROBLEM_COUNT = 10  # The limit applies to each kind of problem.
MAX_GUESS_COUNT = 16  # With more split candidates, the answer has no feedback on the guess.
_SKIPPED_KEYS = {*DATA_KEYS, *SETTING_KEYS, *FRONTEND_KEYS, "at", "more", "page", "notation"}


def _parse_link_query(link: str) -> dict[str, str]:
    return dict(parse_qsl(link.partition("?")[2], keep_blank_values=True))


def _make_frame_key(query: Query) -> str:
    return urlencode(sorted(query.items()))


def _apply_navigation(frame: Frame, link: str) -> Query:
    """Return the query that `link` leads to from `frame`. This mirrors `Place.with` in the frontend."""
    updates = _parse_link_query(link)
    reset_keys = {key for name in updates for key in frame["resets"].get(name, ())}
    retained_query = {name: text for name, text in frame["query"].items() if name not in reset_keys}
    return {
        name: text for name, text in (retained_query | updates).items() if text and name not in FRONTEND_KEYS
    }


def _find_button_links(frame: Frame) -> list[str]:
    """Return the navigations of `frame` that stay on the page, excluding sliders and menus."""
    markup = "".join(panel for name, panel in frame["panels"].items() if name not in ("bar", "folds"))
    links = [
        *map(html.unescape, re.findall(r'data-(?:move|slide)="([^"]*)"', markup)),
        frame["moves"].get("next", ""),
    ]
    return [link for link in links if link.startswith("?")]


class FrameCrawler:
    """Renders and collects the frames of one page at one screen width."""

    def __init__(self, page: str, is_narrow: bool, tables: Mapping[str, Dataset]) -> None:
        self.page, self.client = page, ClientContext("site", tables.get, is_narrow=is_narrow, is_static=True)
        self.frames: dict[str, Frame] = {}

    def create_context(self, query: Query) -> SceneContext:
        return create_context(COURSE, self.page, query, self.client)

    @canvas.use_default_style()
    def get_or_render(self, query: Query) -> Frame:
        key = _make_frame_key(query)
        if key in self.frames:
            return self.frames[key]
        context = self.create_context(query)
        frame = render_frame(context, COURSE)
        frame["panels"] |= {
            f"more={slugify(label)}": render_section() for label, render_section in context.sections.items()
        }
        # These values include the defaults, which `query` omits.
        values = [(control.key, control.value) for control in context.controls] + [("at", context.scene_id)]
        if "address" in frame:
            values += [("step", frame["address"]), ("level", frame["looks"]["level"])]
        if context.uses_data and not context.state.is_upload_missing:
            values.append(("dataset", context.state.table.key))
        frame |= {"query": query, "values": [f"{name}={text}" for name, text in values], "carried": None}
        frame["settable"] = [
            control.build_navigation_to(text)
            for control in context.controls
            for text in (("0", "1") if control.kind == "toggle" else control.options)
            if text != control.value
        ]
        if context.grading_data:
            frame["marking"] = context.grading_data
        self.frames[key] = frame
        return frame

    def _is_rendered(self, query: Query) -> bool:
        """Return whether `query` has a frame, possibly under a query that omits one default value."""
        if _make_frame_key(query) in self.frames:
            return True
        for name, text in query.items():
            reduced_query = {key: value for key, value in query.items() if key != name}
            frame = self.frames.get(_make_frame_key(reduced_query))
            if frame and f"{name}={text}" in frame["values"]:
                return True
        return False

    def _find_adjacent_queries(self, frames: Iterable[Frame], buttons_only: bool = False) -> list[Query]:
        queries_by_key = {}
        for frame in frames:
            grading_data = frame.get("marking")
            skipped_keys = _SKIPPED_KEYS | (
                {*grading_data["blanks"], grading_data["check"]} if grading_data else set()
            )
            links = _find_button_links(frame)
            if not buttons_only:
                links += frame["settable"]
            for link in links:
                if not skipped_keys & {name for name, text in _parse_link_query(link).items() if text}:
                    query = _apply_navigation(frame, link)
                    queries_by_key[_make_frame_key(query)] = query
        return [query for query in queries_by_key.values() if not self._is_rendered(query)]

    def crawl_from(self, initial_query: Query, step_range: tuple[str, str] | None) -> None:
        """Render the frames reachable from `initial_query`. `step_range` limits the player's steps."""
        context = self.create_context(initial_query)
        if "address" in self.get_or_render(initial_query):
            timeline = context.lesson.timeline
            first_index, last_index = (
                sorted(map(timeline.find_index, step_range)) if step_range else (0, len(timeline.steps) - 1)
            )
            self.crawl_player(initial_query, range(first_index, last_index + 1))
        elif context.scene.id_pattern and "at" in initial_query:
            self.crawl_problems(initial_query)
        else:
            self.crawl_scene(initial_query)

    def crawl_scene(self, initial_query: Query) -> None:
        """Render a scene breadth-first.

        Each control is varied alone. Combinations of two, three and more controls follow while a whole
        level fits in MAX_FRAMES_PER_SCENE, and then the frames reachable through buttons only.
        """
        max_frame_count, initial_frame = (
            len(self.frames) + MAX_FRAMES_PER_SCENE,
            self.get_or_render(initial_query),
        )
        button_frames, button_queries = (
            [initial_frame],
            self._find_adjacent_queries([initial_frame], buttons_only=True),
        )
        adjacent_queries = self._find_adjacent_queries([initial_frame])
        frontier = list(map(self.get_or_render, adjacent_queries))
        while (next_queries := self._find_adjacent_queries(frontier)) and len(self.frames) + len(
            next_queries
        ) <= max_frame_count:
            frontier = list(map(self.get_or_render, next_queries))
        while button_queries:
            # The frames one button away from the initial frame are already counted.
            added_count = 0 if button_frames == [initial_frame] else len(button_queries)
            if len(self.frames) + added_count > max_frame_count:
                break
            button_frames = list(map(self.get_or_render, button_queries))
            button_queries = self._find_adjacent_queries(button_frames, buttons_only=True)

    def crawl_problems(self, initial_query: Query) -> None:
        """Render a scene and up to MAX_PROBLEM_COUNT of its linked variants, breadth-first."""
        scene, scene_ids = self.create_context(initial_query).scene, [initial_query["at"]]
        for index, scene_id in enumerate(scene_ids):  # The loop appends to this list.
            self.crawl_scene({**initial_query, "at": scene_id})
            linked_ids = (
                _parse_link_query(link).get("at", scene_id)
                for link in _find_button_links(self.get_or_render({**initial_query, "at": scene_id}))
            )
            scene_ids += [
                linked_id
                for linked_id in dict.fromkeys(linked_ids)
                if linked_id not in scene_ids and scene.matches_id(linked_id)
            ]
            if index == MAX_PROBLEM_COUNT:
                break

    def crawl_player(self, initial_query: Query, step_indices: Iterable[int]) -> None:
        """Render each step at each detail level and for each feature, with and without "Ask first"."""
        lesson, initial_frame = self.create_context(initial_query).lesson, self.get_or_render(initial_query)
        for step_index in step_indices:
            step = lesson.timeline.steps[step_index]
            top_features = selection.list_searched_features(lesson, step)[:LISTED_FEATURE_COUNT]
            step_frame = (
                initial_frame
                if str(step_index) == initial_frame["step"]
                else self._follow_link(initial_frame, build_navigation(step=step.address))
            )
            step_frame = self._follow_link(step_frame, "?ask=") if "ask" in initial_query else step_frame
            for level in "1234":
                level_frame = (
                    step_frame
                    if level == step_frame["looks"]["level"]
                    else self._follow_link(step_frame, build_navigation(level=level))
                )
                ask_frame = self._follow_link(level_frame, "?ask=1")
                self._render_features(level_frame, top_features)
                self._render_features(ask_frame, top_features)
                if "shown" in ask_frame["moves"].get("next", ""):
                    answer_frame = self._follow_link(ask_frame, ask_frame["moves"]["next"])
                    self._render_features(answer_frame, top_features)
                    # The question lists features in column order, which does not reveal the answer.
                    listed_features = sorted(selection.list_splittable_features(lesson, step))[
                        :LISTED_FEATURE_COUNT
                    ]
                    for question_frame in self._render_features(
                        ask_frame, sorted({*top_features, *listed_features})
                    ):
                        self._add_guess_frames(lesson, step, question_frame, answer_frame)

    def _follow_link(self, frame: Frame, link: str) -> Frame:
        return self.get_or_render(_apply_navigation(frame, link))

    def _render_features(self, frame: Frame, features: Iterable[int]) -> list[Frame]:
        return [self._follow_link(frame, build_navigation(feature=feature)) for feature in features]

    def _add_guess_frames(
        self, lesson: Lesson, step: Step, question_frame: Frame, answer_frame: Frame
    ) -> None:
        """Add a frame for each guess by copying `answer_frame`, since only its sentence differs."""
        candidates = question_frame["walk"]["texts"] if question_frame["walk"] else ()
        for guess, *_ in candidates if len(candidates) <= MAX_GUESS_COUNT else ():
            query = _apply_navigation(
                question_frame, question_frame["walk"]["reveal"].replace(CANDIDATE_SLOT, guess)
            )
            sentence = grade_guess(lesson, step, guess) or answer_frame["panels"]["sentence"]
            panels = answer_frame["panels"] | {"sentence": sentence}
            self.frames[_make_frame_key(query)] = answer_frame | {"query": query, "panels": panels}
