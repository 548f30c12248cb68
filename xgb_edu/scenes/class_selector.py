"""A class menu for scenes that show one output's margin."""

from ..analysis import Lesson
from ..rendering.names import format_class_name
from .context import SceneContext


def select_class(context: SceneContext, lesson: Lesson, default: int = 0) -> int:
    """Return the index of the output to show. Only softmax has more than one."""
    if lesson.run.n_outputs == 1:
        return 0
    options = {
        class_index: format_class_name(lesson, class_index) for class_index in range(lesson.run.n_outputs)
    }
    return context.add_choice("class", "Class", options, default)
