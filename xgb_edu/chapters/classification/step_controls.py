"""The `step` controls of scenes whose model may have fewer trees per round than the selected dataset has classes.

The URL's `step` always indexes the trees of the selected dataset's own model, as in the player. Round k of the
one-vs-rest model is therefore stored as the first class's tree of round k.
"""

from collections.abc import Mapping

from ...analysis import Lesson
from ...analysis.timeline import Step, StepKind, format_node_address, validate_address
from ...scenes import SceneContext


def get_trees_per_round(context: SceneContext) -> int:
    """Return the number of trees per round in the model that the URL's `step` refers to."""
    return len(context.dataset.classes) if context.dataset.task == "multiclass" else 1


def read_step(context: SceneContext, lesson: Lesson) -> Step | None:
    """Return the step of `lesson` in the round that the URL's `step` specifies."""
    stride = get_trees_per_round(context) // lesson.run.n_outputs

    def find_index(address: str) -> int:
        tree, _, suffix = validate_address(address).partition(".")
        return lesson.timeline.find_index(f"{int(tree) // stride}.{suffix}" if suffix else address)

    index = context.state.parse_key("step", find_index)
    return None if index is None else lesson.timeline.steps[index]


def select_round_count(context: SceneContext, lesson: Lesson, default: int) -> int:
    """Add the equivalent of `SceneContext.select_round_count`, and return its value."""
    step, round_count, stride = read_step(context, lesson), lesson.run.n_rounds, get_trees_per_round(context)
    completed_count = lesson.count_completed_rounds(step) if step else min(default, round_count)
    addresses = ["base", *(Step(StepKind.UPDATE, k * stride - 1).address for k in range(1, round_count + 1))]
    options = {address: str(k) for k, address in enumerate(addresses)}
    context.add_control(
        "slider", "step", "Boosting rounds", addresses[completed_count], animated=True, options=options
    )
    return completed_count


def add_round_slider(
    context: SceneContext, lesson: Lesson, label: str, round_index: int, animated: bool = False
) -> None:
    stride = get_trees_per_round(context)
    options = {Step(StepKind.GRADIENTS, k * stride).address: str(k + 1) for k in range(lesson.run.n_rounds)}
    context.add_control("slider", "step", label, list(options)[round_index], animated, options=options)


def select_tree(context: SceneContext, lesson: Lesson) -> int:
    """Add the equivalent of `SceneContext.select_tree` for a binary `lesson`, and return the tree index."""
    step = read_step(context, lesson)
    tree = step.tree if step else 0
    add_round_slider(context, lesson, "Round", tree)
    return tree


def select_leaf(context: SceneContext, lesson: Lesson, tree: int, labels: Mapping[str, str]) -> str:
    """Add the equivalent of `SceneContext.select_node` for a binary `lesson`, and return the leaf's path.

    `labels` maps each leaf's path to its label.
    """
    step, url_tree = read_step(context, lesson), tree * get_trees_per_round(context)
    path = step.path if step and step.has_node and step.path in labels else next(iter(labels))
    options = {format_node_address(url_tree, leaf_path): label for leaf_path, label in labels.items()}
    context.add_control("choice", "step", "Leaf", format_node_address(url_tree, path), options=options)
    return path
