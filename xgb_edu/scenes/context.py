"""The API that a scene draws with: its lesson, controls, figures and links."""

import json
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any

import graphviz
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis import Lesson, build_default_settings
from ..analysis.lesson import RETRAINING_ERROR_MESSAGE
from ..analysis.timeline import Step, format_node_address
from ..analysis.url_settings import CONSTRAINT_NAMES, serialize_settings
from ..data.dataset import Dataset
from ..engine.errors import InputError
from ..formatting.numbers import format_number
from ..rendering import canvas
from ..rendering.names import format_class_name
from ..rendering.tree import render_diagram
from .controls import ControlRegistry, parse_integer
from .player_links import get_round_end_address
from .progress import report_progress
from .scene import Chapter, Link, Scene, Sections, UnsupportedDataError
from .state import SceneState
from .url_state import DATA_KEYS, SETTING_KEYS, build_navigation

type FileFactory = Callable[[], str | bytes | Iterable[bytes]]

# The pixels available to figures in a 1366×650 viewport, above two lines of formulas.
WIDTH, HEIGHT, GAP = 930, 400, 16
HEIGHT_SCALE = 1.1  # Stretches a requested height to the full height of the figure panel.
PHONE_WIDTH, PHONE_HEIGHT = 358, 320
MAX_ROW_OPTIONS, MAX_STATIC_ROW_OPTIONS = 60, 6  # The maximum length of the row menu.


class SceneContext(ControlRegistry):
    def __init__(self, state: SceneState, chapter: Chapter[SceneContext], scene: Scene[SceneContext]) -> None:
        super().__init__(state, chapter, scene)
        self.scene_id, self.is_narrow = state.query.get("at", scene.id), state.client.is_narrow
        self.is_standalone = state.client.lesson is not None  # True in an HTML file that has no server.
        self.is_static = state.client.is_static
        # Expected answers, with which marking.js grades input on a static site.
        self.grading_data: dict[str, Any] = {}
        self.solved_problem_id = ""  # Set if every answer to a problem is correct.
        self.shows_figures_first = False  # True if the figures precede the text in reading order.
        self.files: dict[str, FileFactory] = {}
        self.sections: Sections = {}
        # The URL also holds the controls of the chapter's other scenes, set for the current data and step.
        scene_keys = [key for key in state.query if "." in key]
        other_scene_ids = {other_scene.id for other_scene in chapter.scenes if other_scene is not scene}
        self.other_scene_keys = [key for key in scene_keys if key.partition(".")[0] in other_scene_ids]
        shared_keys = [key for key in chapter.shared_keys if key not in chapter.preferences]
        data_dependent_keys = [*scene_keys, *shared_keys]
        self.resets |= {
            "dataset": [*DATA_KEYS, *SETTING_KEYS, "step", "row", "only", "page", *data_dependent_keys],
            "sample": ["row", "forced", "page", *data_dependent_keys],
            # The encoding renumbers the features.
            "enable_categorical": [*CONSTRAINT_NAMES, "forced", "page", *data_dependent_keys],
            "step": [*self.other_scene_keys],
            "at": ["more"],
            "more": ["page"],
        }
        # The sidebar shows only the inputs that the scene used, so it cannot contradict the figure.
        self.uses_data = self.uses_settings = self.uses_forced = False
        self.pinned_params: set[str] = set()

    @property
    def dataset(self) -> Dataset:
        self.uses_data = True
        self._check_model()
        return self.state.dataset

    @property
    def lesson(self) -> Lesson:
        """The dataset and its run, trained with the sidebar's settings."""
        self.uses_data = self.uses_settings = self.uses_forced = True
        self._check_model()
        return self.state.lesson

    def _check_model(self) -> None:
        origin = self.state.has_model and self.state.lesson.run.origin
        if origin and self.chapter.models == "none":
            raise UnsupportedDataError(RETRAINING_ERROR_MESSAGE)
        if origin and self.chapter.models == "checked" and not origin.agrees:
            raise UnsupportedDataError(f"This scene needs the model's own g and h. {origin.verdict}")

    def train_variant(self, dataset: Dataset | None = None, **pinned: Any) -> Lesson:
        """Train with the sidebar's settings overridden by `pinned`, and without forced splits.

        The sidebar disables the controls of the `pinned` parameters.
        """
        self.uses_data = self.uses_settings = True
        self.pinned_params |= set(pinned)
        scene_dataset = self.dataset
        dataset = dataset or scene_dataset
        excluded_settings = ["forced"]
        if dataset.task != scene_dataset.task:
            excluded_settings += ["objective", "base_score", "loss", "eval_metric"]
        if self.state.overrides:
            _ = self.state.lesson  # Training discards the invalid overrides.
        settings = {
            name: value for name, value in self.state.settings.items() if name not in excluded_settings
        }
        encoded_dataset = dataset.encode_categories((settings | pinned)["enable_categorical"])
        if encoded_dataset.features != scene_dataset.features:
            settings |= dict.fromkeys(CONSTRAINT_NAMES)  # Their indices would refer to other features.
            self.pinned_params |= set(CONSTRAINT_NAMES)
        return self.state.get_or_train(dataset, settings | pinned)

    def train_independent(self, dataset: Dataset, **changes: Any) -> Lesson:
        """Train on `dataset` with its defaults and `changes`, ignoring the sidebar's settings."""
        return self.state.get_or_train(dataset, changes)

    def get_cached[T](self, compute: Callable[..., T], *arguments: object) -> T:
        """Return `compute(*arguments)`, cached. `compute` must be a module-level function; do not mutate the
        result.
        """
        return self.state.get_cached(compute, *arguments)

    def report_progress(self, message: str) -> None:
        """Show `message` while the frame is computed. The scene stops here if its requesters have disconnected."""
        report_progress(message)

    def read_step(self, lesson: Lesson) -> Step | None:
        """Return the step that the URL names, or the nearest one in `lesson`."""
        step_index = self.state.parse_key("step", lesson.timeline.find_index)
        return None if step_index is None else lesson.timeline.steps[step_index]

    def select_round_count(self, lesson: Lesson, default: int) -> int:
        """Add a slider for the number of rounds and return its value. As in the player, its URL key is `step`."""
        run, step = lesson.run, self.read_step(lesson)
        round_count = lesson.count_completed_rounds(step) if step else min(default, run.n_rounds)
        options = {get_round_end_address(lesson, k): str(k) for k in range(run.n_rounds + 1)}
        self.add_control(
            "slider",
            "step",
            "Boosting rounds",
            get_round_end_address(lesson, round_count),
            animated=True,
            options=options,
        )
        return round_count

    def select_tree(self, lesson: Lesson, default: int = 0, animated: bool = False) -> int:
        """Add a round slider and, under softmax, a class menu; return the tree index. `default` is a 0-based
        round.
        """
        run, step = lesson.run, self.read_step(lesson)
        tree = step.tree if step else min(default, run.n_rounds - 1) * run.n_outputs
        output_trees = range(lesson.get_output_index(tree), len(run.trees), run.n_outputs)
        round_options = {
            f"{tree_index}.gradients": str(lesson.get_round_index(tree_index) + 1)
            for tree_index in output_trees
        }
        self.add_control("slider", "step", "Round", f"{tree}.gradients", animated, options=round_options)
        if run.n_outputs > 1:
            first_tree = tree - lesson.get_output_index(tree)
            class_options = {
                f"{first_tree + output}.gradients": format_class_name(lesson, output)
                for output in range(run.n_outputs)
            }
            self.add_control("choice", "step", "Class", f"{tree}.gradients", options=class_options)
        return tree

    def select_node(self, lesson: Lesson, tree: int, label: str, labels_by_path: Mapping[str, str]) -> str:
        """Add a menu of the node paths in `labels_by_path` and return the selected path, by default the first."""
        step = self.read_step(lesson)
        path = (
            step.path
            if step and step.has_node and step.path in labels_by_path
            else next(iter(labels_by_path))
        )
        options = {
            format_node_address(tree, node_path): node_label
            for node_path, node_label in labels_by_path.items()
        }
        self.add_control("choice", "step", label, format_node_address(tree, path), options=options)
        return path

    def apply_followed_row(self, lesson: Lesson) -> Lesson:
        """Return `lesson` following the URL's `row`, a 1-based row number in the whole dataset."""

        def parse_row_index(text: str) -> int:
            row_number = parse_integer("The row", 1, len(lesson.dataset.y), text)
            if lesson.dataset.is_held_out[row_number - 1]:
                raise InputError(
                    f"Row {row_number} is in the validation set, so no tree is trained on it. Choose another row."
                )
            return int(np.searchsorted(lesson.dataset.row_numbers, row_number))

        row_index = self.state.parse_key("row", parse_row_index)
        return lesson if row_index is None else lesson.follow_row(row_index)

    def select_row(self, lesson: Lesson, default: int = 0) -> int:
        """Add a menu of training rows and return the selected row index.

        For a large dataset, the menu holds a sample and the row with the highest loss.
        """
        run, row_numbers = lesson.run, lesson.dataset.row_numbers
        followed_row = self.apply_followed_row(lesson).followed_row
        row = default if followed_row is None else followed_row
        worst_row = int(np.argmax(run.loss.value(run.train.y, run.margins[-1])))
        max_option_count = MAX_STATIC_ROW_OPTIONS if self.is_static else MAX_ROW_OPTIONS
        rows = np.union1d(
            canvas.downsample_indices(len(row_numbers), max_option_count), [row, default, worst_row]
        ).tolist()
        options = {}
        for row_index, y in zip(rows, run.train.y[rows].tolist(), strict=True):
            target = format_class_name(lesson, y) if lesson.dataset.classes else f"y = {format_number(y)}"
            suffix = " (worst fit)" if row_index == worst_row else ""
            options[str(row_numbers[row_index])] = f"{row_numbers[row_index]}: {target}{suffix}"
        label = "Row (from a subset)" if len(rows) < len(row_numbers) else "Row"
        self.add_control("choice", "row", label, str(row_numbers[row]), options=options)
        return row

    def compute_figure_size(self, width_fraction: float = 1, height: float = HEIGHT) -> tuple[float, float]:
        """Return the pixel size of a figure that takes `width_fraction` of the width. Narrow viewports use all
        of it.
        """
        if self.is_narrow:
            return PHONE_WIDTH, min(height, PHONE_HEIGHT)
        return int((WIDTH + GAP) * width_fraction - GAP), round(height * HEIGHT_SCALE)

    def create_axes(self, width_fraction: float = 1, height: float = HEIGHT, left: float = 50) -> Axes:
        return canvas.create_plot(*self.compute_figure_size(width_fraction, height), left)[1]

    def render_figure(
        self, drawing: Axes | Figure | graphviz.Digraph, description: str, x: str = "", y: str = ""
    ) -> str:
        """Return `drawing` as SVG, with `description` as its alternative text.

        `x` or `y` names a slider that dragging along that axis moves.
        """
        if isinstance(drawing, graphviz.Digraph):
            return render_diagram(drawing, description)
        figure: Any = drawing.figure if isinstance(drawing, Axes) else drawing
        attributes = f' style="flex-grow: {figure.bbox.width:.0f}"'
        if isinstance(drawing, Axes) and (x or y) and (slider_values := self.get_slider_values(x or y)):
            data_x, data_y = (
                (slider_values, drawing.get_ylim()[0]) if x else (drawing.get_xlim()[0], slider_values)
            )
            pixels = canvas.to_pixels(drawing, data_x, data_y)[:, int(not x)].tolist()
            drag_config = {"key": self.resolve_key(x or y), "along": "x" if x else "y", "pixels": pixels}
            attributes += f' data-drag="{escape(json.dumps(drag_config))}"'
        return canvas.to_svg(figure, description, attributes)

    def link_to_page(self, label: str, page: str, lesson: Lesson | None = None, **url_state: object) -> Link:
        """Return a link to chapter `page` that opens `lesson` or, without one, that chapter's default data."""
        if lesson is None or self.is_standalone:
            return Link(label, build_navigation(page, **url_state))
        defaults = build_default_settings(lesson.dataset)
        is_scene_dataset = self.uses_data and lesson.dataset is self.state.dataset
        changes = {name: value for name, value in lesson.settings.items() if value != defaults.get(name)}
        data_query = self.state.build_data_query() if is_scene_dataset else {"dataset": lesson.dataset.key}
        query = data_query | serialize_settings(changes)
        matches_selection = (
            is_scene_dataset and self.state.has_selected_dataset and lesson.settings == self.state.settings
        )
        if not matches_selection or "only" in self.state.query:
            query["only"] = "here"
        if is_scene_dataset:
            query |= self.state.followed_row_query
        return Link(label, build_navigation(page, **query | url_state))

    def add_download(self, label: str, name: str, build_file: FileFactory) -> Link:
        """Register the file `name` and return its link. `build_file` runs on download, with the URL state of
        that moment.
        """
        self.files[name] = build_file
        return Link(label, f"#{name}")
