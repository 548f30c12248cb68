"""A diagram of parallel split search, in which every task takes one time step."""

from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from ...engine.threads import MIN_PARALLEL_CELL_COUNT
from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, palette
from ...scenes import Panels, SceneContext

N_FEATURES, N_NODES, N_ROUNDS = 6, 2, 2


class ScheduledTask(NamedTuple):
    kind: str
    start: int
    thread: int = 0
    feature: int = 0  # The one-based feature to scan, or 0 for other tasks.


def build_schedule(n_threads: int) -> list[ScheduledTask]:
    tasks: list[ScheduledTask] = []
    for _ in range(N_ROUNDS):
        tasks.append(ScheduledTask("compute g, h", tasks[-1].start + 1 if tasks else 0))
        for _ in range(N_NODES):
            start = tasks[-1].start + 1
            for thread, features in enumerate(np.array_split(np.arange(1, N_FEATURES + 1), n_threads)):
                tasks += [
                    ScheduledTask("scan a feature", start + index, thread, feature)
                    for index, feature in enumerate(features.tolist())
                ]
            tasks.append(ScheduledTask("choose the split", max(task.start for task in tasks) + 1))
    return tasks


def _render_implementation_details() -> Markup:
    return Markup(
        "<p>This app searches one node at a time, and uses several threads once the number of rows times the "
        "number of features reaches {:,}. XGBoost searches all the nodes of a level together.</p>"
    ).format(MIN_PARALLEL_CELL_COUNT)


def draw_thread_schedule(context: SceneContext) -> Panels:
    n_threads = context.add_slider("threads", "Threads", range(1, N_FEATURES + 1), 3)
    schedules = {1: build_schedule(1), 3: build_schedule(n_threads)}  # Keyed by first diagram row.
    serial_steps, parallel_steps = (tasks[-1].start + 1 for tasks in schedules.values())
    axes = context.create_axes(left=64)
    axes.set(xlim=(0, serial_steps), ylim=(max(n_threads, 3) + 2.7, -0.1))
    axes.set_yticks(
        [1, *range(3, 3 + n_threads)], ["serial", *(f"thread {index + 1}" for index in range(n_threads))]
    )
    colors = {"compute g, h": palette.G, "scan a feature": palette.LEFT, "choose the split": palette.RIGHT}
    width, style = 0.92 * axes.bbox.width / serial_steps, canvas.build_text_style(ha="center", va="center")
    for first_row, tasks in schedules.items():
        for kind, color in colors.items():
            x, y = np.array(
                [(task.start + 0.5, task.thread + first_row) for task in tasks if task.kind == kind]
            ).T
            canvas.draw_segments(axes, (x, y - 0.44), (x, y + 0.44), color + "88", width)
        for task in tasks:
            if task.feature:
                axes.text(task.start + 0.5, task.thread + first_row, str(task.feature), **style)
        for round_number, task in enumerate((task for task in tasks if task.kind == "compute g, h"), 1):
            axes.text(
                task.start + 0.2, first_row - 0.6, f"round {round_number}", weight="bold", **canvas.TEXT_STYLE
            )
    canvas.set_labels(axes, x="time, in steps")
    canvas.draw_legend(axes, [(f"■ {kind}", color) for kind, color in colors.items()])
    conclusion = Markup("With {}, the work takes <b>{} steps</b>").format(
        format_count(n_threads, "thread"), parallel_steps
    )
    if n_threads > 1:
        conclusion += Markup(" instead of {}, so it is <b>{} times</b> as fast").format(
            serial_steps, format_number(serial_steps / parallel_steps, 2)
        )
    return Panels(
        [context.render_figure(axes, "Which thread scans which feature, and when")],
        conclusion
        + ". Boosting rounds cannot overlap, because each round's g and h depend on the previous round's "
        "predictions.",
        "A processor can run several tasks at once, each in its own thread. At each node, the features are "
        "scanned independently, so the threads can scan different features (paper, §4.1). Each numbered "
        "box is one scan.",
        note=f"This simplified example has {N_FEATURES} features and {N_NODES} splits per tree, and every "
        "task takes one step.",
        sections={"Implementation details": _render_implementation_details},
    )
