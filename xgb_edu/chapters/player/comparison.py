"""A run with forced splits beside the greedy run with the same parameters."""

from markupsafe import Markup

from ...analysis import Lesson
from ...analysis.timeline import Step
from ...formatting.numbers import format_number
from ...rendering import canvas, palette
from ...rendering.tree import GrowthState, build_tree_diagram, render_diagram
from ...scenes import SceneContext


def _find_forced_path(lesson: Lesson, step: Step) -> str | None:
    """Return the path at which to expand both trees: the step's if it is forced, else the first forced one."""
    forced_paths = [path for path, node in lesson.run.trees[step.tree].nodes.items() if node.forced]
    return step.path if step.path in forced_paths else next(iter(forced_paths), None)


def render_comparison(context: SceneContext, lesson: Lesson, greedy_lesson: Lesson, step: Step) -> str:
    tree, path = step.tree, _find_forced_path(lesson, step)
    axes, parts = context.create_axes(1 / 3, 300), []
    for name, variant, color in (
        ("forced", lesson, palette.ACCENT),
        ("greedy", greedy_lesson, palette.MUTED),
    ):
        axes.plot(
            variant.run.train_loss,
            color=color,
            linewidth=2,
            marker="o" if variant is lesson else "",
            markersize=4,
        )
        axes.plot(variant.run.held_out_loss, "--", color=color, linewidth=2)
        if tree < len(variant.run.trees):
            title = f"Tree {tree + 1}, {name}"
            growth = GrowthState.from_finished_tree(variant.run.trees[tree], path)
            diagram = build_tree_diagram(variant, tree, growth, 6 if context.is_narrow else 8)
            parts.append(f"<h3>{title}</h3>{render_diagram(diagram, title).replace('data-go', 'data-node')}")
    canvas.set_labels(axes, "Mean loss", x="round (dashed: validation)" if lesson.run.held_out else "round")
    canvas.draw_legend(axes, [("● forced", palette.ACCENT), ("─ greedy", palette.MUTED)])
    canvas.use_integer_ticks(axes)
    rounds = min(lesson.get_round_index(tree) + 1, greedy_lesson.run.n_rounds)
    round_losses, final_losses = (
        [format_number(variant.run.train_loss[index]) for variant in (lesson, greedy_lesson)]
        for index in (rounds, -1)
    )
    note = (
        f"After round {rounds}, the training loss is {round_losses[0]} with your forced splits and {round_losses[1]} "
        f"with greedy splits. At the end, the two losses are {final_losses[0]} and {final_losses[1]}."
    )
    boxes = "".join(f"<div>{part}</div>" for part in (*parts, context.render_figure(axes, note)))
    return Markup('<p>{}</p><div class="beside">{}</div>').format(note, Markup(boxes))
