"""Loss curve plots for the conceptual problems."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup
from numpy.typing import NDArray

from ...rendering import canvas, palette

WIDTH, HEIGHT = 290, 240
CURVES_LEGEND = (
    "In each plot, the solid line is the training loss and the dashed line is the validation loss."
)


class LossCurves(NamedTuple):
    title: str
    training: NDArray
    held_out: NDArray


def compute_y_limit(plots: Sequence[LossCurves]) -> float:
    """Return an upper y limit shared by all `plots`, so that their heights are comparable."""
    return 1.05 * max(max(plot.training.max(), plot.held_out.max()) for plot in plots)


def render_curves(plots: Sequence[LossCurves]) -> Markup:
    svgs = []
    for plot in plots:
        figure, axes = canvas.create_plot(WIDTH, HEIGHT, left=36)
        rounds = range(len(plot.training))
        canvas.draw_line(axes, rounds, plot.training, palette.FOREGROUND)
        canvas.draw_line(axes, rounds, plot.held_out, palette.HELD_OUT, linestyle="--")
        axes.set(xlim=(0, rounds[-1]), ylim=(0, compute_y_limit(plots)))
        canvas.set_labels(axes, plot.title, x="round")
        training, held_out = (
            ", ".join(f"{loss:.2f}" for loss in losses[::5]) for losses in (plot.training, plot.held_out)
        )
        description = (
            f"{plot.title}, every fifth round. Training loss: {training}. Validation loss: {held_out}."
        )
        svgs.append(canvas.to_svg(figure, description))
    return Markup("".join(svgs))
