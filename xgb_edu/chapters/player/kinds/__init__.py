"""One module for each kind of step, with its text, formulas, source and JSON.

None of them draws, as `xgb-edu explain` needs the text but not matplotlib.
"""

from types import ModuleType

from ....analysis import Lesson
from ....analysis.timeline import Step, StepKind
from ....formatting.names import format_node_name
from ....rendering.names import format_class_name
from . import base, gradients, leaf, prune, split, update

_MODULES = dict(zip(StepKind, (base, gradients, split, leaf, prune, update), strict=True))


def get_kind_module(step: Step) -> ModuleType:
    return _MODULES[step.kind]


def describe_step(lesson: Lesson, step: Step) -> str:
    return get_kind_module(step).describe_step(lesson, step)


def format_breadcrumb(lesson: Lesson, step: Step) -> str:
    if step.kind is StepKind.BASE:
        return "Start › base score"
    parts = [f"Round {lesson.get_round_index(step.tree) + 1}"]
    if lesson.run.n_outputs > 1 and step.kind is not StepKind.UPDATE:
        parts.append(format_class_name(lesson, lesson.get_output_index(step.tree), 14))
    node = format_node_name(step.path).removeprefix("the ")
    labels = {StepKind.GRADIENTS: "g and h", StepKind.UPDATE: "update", StepKind.PRUNE: f"prune {node}"}
    return " › ".join([*parts, labels.get(step.kind, node)])
