"""The app's plots as matplotlib figures that display themselves in a notebook."""

from typing import cast

from matplotlib.figure import Figure

from ..analysis import Lesson
from ..analysis.timeline import Step, StepKind
from ..formatting.names import format_node_name
from ..rendering import canvas, selection
from ..rendering.axes import LazyTickAxes
from ..rendering.model import plot_loss, plot_model
from ..rendering.rows import plot_gradients, plot_leaf
from ..rendering.split import plot_sweep
from .display import build_mime_bundle

WIDTH, HEIGHT = 460, 300


TITLE_MARGIN = 24  # The pixels added above a figure for a title that the user sets.


def _reserve_title_margin(figure: Figure) -> None:
    """Extend `figure` upward, so that a user's title does not overlap the plot's heading and legend."""
    scale = figure.bbox.height / (figure.bbox.height + TITLE_MARGIN)
    figure.set_figheight(figure.get_figheight() / scale)
    for axes in figure.axes:
        left, bottom, width, height = axes.get_position().bounds
        axes.set_position((left, bottom * scale, width, height * scale))
    for text in figure.texts:
        text.set_y(text.get_position()[1] * scale)
    cast(LazyTickAxes, figure.axes[0]).title_pad += TITLE_MARGIN - 4


def _prepare_figure(figure: Figure, description: str) -> Figure:
    """Reserve a title margin and attach a MIME bundle, which Jupyter otherwise has only after pyplot is imported."""

    def render_mime_bundle(**_: object) -> dict[str, str]:
        return build_mime_bundle(canvas.to_svg(figure, description), 1.15 * 72 * figure.get_figwidth())

    _reserve_title_margin(figure)
    figure._repr_mimebundle_ = render_mime_bundle  # type: ignore[attr-defined]
    return figure


def _select_feature(lesson: Lesson, tree: int, path: str, feature: int | None = None) -> int:
    return (
        selection.choose_axis_feature(lesson, Step(StepKind.SPLIT, tree, path))
        if feature is None
        else feature
    )


@canvas.use_default_style()
def create_model_figure(lesson: Lesson, rounds: int) -> Figure:
    return _prepare_figure(
        plot_model(lesson, rounds, WIDTH, HEIGHT).figure, f"The model on the {lesson.row_noun}s"
    )


@canvas.use_default_style()
def create_loss_figure(lesson: Lesson) -> Figure:
    return _prepare_figure(
        plot_loss(lesson, lesson.run.n_rounds, WIDTH, HEIGHT), "The mean loss after each round"
    )


@canvas.use_default_style()
def create_gradients_figure(lesson: Lesson, tree: int, feature: int | None) -> Figure:
    return _prepare_figure(
        plot_gradients(lesson, tree, _select_feature(lesson, tree, "", feature), always_plot_h=True),
        "Each row's g and h",
    )


@canvas.use_default_style()
def create_split_figure(lesson: Lesson, tree: int, path: str, feature: int | None) -> Figure:
    sweep_plot = plot_sweep(lesson, tree, path, _select_feature(lesson, tree, path, feature))
    return _prepare_figure(sweep_plot.figure, f"The gain of each threshold at {format_node_name(path)}")


@canvas.use_default_style()
def create_leaf_figure(lesson: Lesson, tree: int, path: str) -> Figure:
    figure = plot_leaf(lesson, tree, path, _select_feature(lesson, tree, path))
    return _prepare_figure(figure, f"The rows and the parabola of {format_node_name(path)}")
