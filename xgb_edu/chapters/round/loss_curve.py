"""The loss after each round so far, as a small line chart."""

import numpy as np
from markupsafe import Markup

from ...engine.record import TrainingRecord
from ...formatting.numbers import format_number
from ...rendering.html import render_template
from .geometry import Point, Scale


def render_loss_curve(run: TrainingRecord, round_count: int) -> Markup:
    curves = {"training": run.train_loss, "validation": run.held_out_loss}
    curves = {name: losses for name, losses in curves.items() if len(losses) and np.isfinite(losses).all()}
    x_scale = Scale(0, run.n_rounds)
    y_scale = Scale.from_values([0, *(loss for losses in curves.values() for loss in losses.tolist())])
    points: dict[str, list[Point]] = {
        name: [
            (x_scale.to_percent(index), round(100 - y_scale.to_percent(loss), 1))
            for index, loss in enumerate(losses[: round_count + 1].tolist())
        ]
        for name, losses in curves.items()
    }
    return render_template(
        "chapters/round/loss_curve.html",
        points=points,
        labels={name: format_number(losses[round_count]) for name, losses in curves.items()},
        round_count=round_count,
        total_round_count=run.n_rounds,
    )
