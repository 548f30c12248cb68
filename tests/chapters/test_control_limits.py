"""Conclusions and curves at the minimum and maximum of each slider."""

from collections.abc import Iterator
from urllib.parse import urlencode

import numpy as np
import pytest
from matplotlib.figure import Figure

from tests.rendered_scene import RenderedScene
from xgb_edu.course import COURSE
from xgb_edu.rendering import canvas

PAGES = [
    "start",
    "derivation",
    "history",
    "classification",
    "overfitting",
    "speed",
    "sparse",
    "options",
    "importance",
    "overview",
    "playground",
]
# Unbounded functions, such as tangents and parabolas, that are cropped to fixed axis limits on purpose.
CROPPED_SCENES = {
    "start?at=slope",
    "start?at=leaf",
    "classification?at=log-loss",
    "classification?at=doubled-h",
    "derivation?at=newton",
    "derivation?at=6",
    "options?at=clipping",
}
SCENE_URLS = [
    url
    for chapter in COURSE
    if chapter.page in PAGES
    for scene in chapter.scenes
    if (url := f"{chapter.page}?at={scene.id}") not in CROPPED_SCENES
]


def find_cropped_points(figure: Figure) -> Iterator[list[float]]:
    """Yield each line vertex that lies more than one pixel outside its axes."""
    for axes in figure.axes:
        lower, upper = axes.bbox.padded(1).get_points()
        for line in axes.lines:
            pixels = line.get_transform().transform(line.get_xydata())
            yield from line.get_xydata()[np.any((pixels < lower) | (pixels > upper), axis=1)].tolist()


@pytest.fixture
def figures(monkeypatch):
    """Return a list that collects every figure rendered during the test."""
    figures, to_svg = [], canvas.to_svg

    def record_figure(figure, *arguments):
        figures.append(figure)
        return to_svg(figure, *arguments)

    monkeypatch.setattr(canvas, "to_svg", record_figure)
    return figures


def test_loss_curve_is_not_cropped_at_maximum_lambda(figures):
    assert "reg_lambda 1,000" in RenderedScene("overfitting?at=remedies&strength=7").get_text()
    assert figures
    assert not [point for figure in figures for point in find_cropped_points(figure)]


@pytest.mark.parametrize("url", SCENE_URLS)
def test_curves_stay_inside_their_axes(url, figures):
    sliders = [control for control in RenderedScene(url).context.controls if control.kind == "slider"]
    for slider in sliders:
        for index in (0, -1):
            RenderedScene(f"{url}&{urlencode({slider.key: list(slider.options)[index]})}")
    points = [point for figure in figures for point in find_cropped_points(figure)]
    if url.startswith("overfitting"):  # The loss at round 0 is cropped on purpose.
        points = [point for point in points if point[0] != 0]
    assert not points


@pytest.mark.parametrize(
    ("url", "expected", "unexpected"),
    [
        (
            "speed?at=columns&columns.tree=1&columns.level=1&columns.node=1",
            "each node searches all 10 features",
            "searches only",
        ),
        ("derivation?at=4&4.lambda=0", "large weights are not penalized", "Small weights limit"),
        ("derivation?at=6&6.lambda=0", "there is no penalty", "Without the penalty"),
        (
            "derivation?at=8&8.gamma=0&dataset=decoy&forced=0.root_0_0.5",
            "does not change the objective",
            "lowers the objective",
        ),
        ("options?at=weights&weights.weight=1", "counts like any other", "1 time"),
        ("sparse?at=linear&linear.width=20", "has 1 nonzero value on average", "1 nonzero values"),
    ],
)
def test_conclusion_is_correct_at_control_limit(url, expected, unexpected):
    text = RenderedScene(url).get_text()
    assert expected in text
    assert unexpected not in text


@pytest.mark.parametrize("release", ["3.2", "3.5"])
def test_objective_of_root_below_min_child_weight_is_parabola_minimum(release):
    url = f"derivation?at=7&dataset=six_rows&base_score=6&min_child_weight=10&release={release}"
    text = RenderedScene(url).get_text()
    # G = 6 × (6 − 13) and H = 6, so the minimum is −½ × 42² / (6 + 1).
    assert "give an objective of −126. The lowest possible objective, −126," in text
    assert "H is below min_child_weight" in text
