"""The table of held-out apartments, from which a reader can recompute a held-out loss."""

from collections.abc import Callable

from numpy.typing import NDArray

from ...formatting.numbers import format_number
from ...rendering.apartments import format_integer
from ...rendering.html import render_html_table
from .models import HELD_OUT_RENT, HELD_OUT_X, compute_mean_loss

SIGNIFICANT_DIGITS = 6  # This is enough to recompute the mean loss to within 1.


def build_held_out_section(predictions: NDArray, model_name: str) -> dict[str, Callable[[], str]]:
    """Return a collapsible section that lists each held-out apartment's prediction, residual and loss.

    `predictions` has one value per held-out apartment. `model_name` completes "Predictions of …".
    """

    def render_table() -> str:
        residuals = HELD_OUT_RENT - predictions
        columns = (*HELD_OUT_X.T, HELD_OUT_RENT, predictions, residuals, residuals**2 / 2)
        rows = [
            [format_number(float(value), SIGNIFICANT_DIGITS) for value in row]
            for row in zip(*columns, strict=True)
        ]
        caption = (
            f"Predictions of {model_name}. The validation loss is "
            f"{format_integer(compute_mean_loss(HELD_OUT_RENT, predictions))}."
        )
        return render_html_table(("area", "floor", "rent", "prediction", "residual", "loss"), rows, caption)

    return {"The validation set": render_table}
