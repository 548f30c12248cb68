"""Only an InputError is shown to the user. Any other exception is a bug, and propagates to be logged."""

import pytest

from xgb_edu.engine.errors import InputError
from xgb_edu.scenes import Chapter, Panels, Scene
from xgb_edu.scenes.client import ClientContext
from xgb_edu.scenes.frame import create_context, render_frame


def create_test_context(draw_scene):
    course = [Chapter("test", "Test", "", (Scene("one", "One", "Why?", draw_scene),))]
    return create_context(course, "test", {}, ClientContext()), course


def test_input_error_replaces_figures():
    def draw_scene(context):
        raise InputError("The table has no rows.")

    assert "The table has no rows." in render_frame(*create_test_context(draw_scene))["panels"]["pictures"]


def test_other_value_error_propagates():
    with pytest.raises(ValueError, match="invalid literal"):
        render_frame(*create_test_context(lambda context: int("x")))


def test_reset_of_undeclared_control_is_detected():
    def draw_scene(context):
        context.add_slider("size", "Size", [1, 2], 1)
        context.reset_on_change("size", "misspelled")
        return Panels((), "")

    context, course = create_test_context(draw_scene)
    render_frame(context, course)
    assert context.referenced_keys - context.declared_keys == {"one.misspelled"}
