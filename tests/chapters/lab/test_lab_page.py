"""The lab's page: its downloads, links and worked examples."""

import pytest

from tests.rendered_scene import RenderedScene
from xgb_edu.lab.assignment import FILE_RENDERERS
from xgb_edu.lab.tasks import TASKS


def test_downloads_are_the_files_that_the_command_writes():
    for name, render_file in FILE_RENDERERS.items():
        assert RenderedScene("lab?").download_file(name).decode() == render_file()


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_task_shows_its_signature_and_formula_and_links_to_a_scene(task):
    rendered = RenderedScene(f"lab?at={task.name}")
    assert task.signature in rendered.get_text("pictures")
    assert "<math" in rendered.panels["formula"]
    rendered.panels = {"words": rendered.panels["words"]}
    target = RenderedScene(rendered.find_link("→"))
    assert not target.frame["refused"] and not target.error_message


def test_worked_examples_agree_with_a_hand_calculation():
    """The four smaller apartments have G = 1200 and H = 4, and the other four G = −1200."""
    assert "leaf weight is −240" in RenderedScene("lab?at=compute_leaf_weight").get_text("words")
    assert "576000.0" in RenderedScene("lab?at=compute_split_gain").get_text("pictures")
