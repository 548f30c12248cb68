"""Notebook figures display the titles, axis labels and legends that a user adds with matplotlib."""

from xml.etree import ElementTree

import pytest

import xgb_edu

PLOT_METHODS = ("plot_model", "plot_loss", "plot_gradients", "plot_split", "plot_leaf")


@pytest.fixture(scope="module")
def run():
    return xgb_edu.train([[1], [2], [3], [4]], [1, 2, 9, 11], n_estimators=2)


def parse_svg(figure):
    return ElementTree.fromstring(figure._repr_mimebundle_()["image/svg+xml"])


def index_text_elements(svg):
    return {element.text: element for element in svg.findall(".//{*}text")}


@pytest.mark.parametrize("method_name", PLOT_METHODS)
def test_user_annotations_are_rendered_inside_the_figure(run, method_name):
    figure = getattr(run, method_name)()
    axes = figure.axes[0]
    axes.set(title="My title", xlabel="My x", ylabel="My y")
    axes.axhline(1, label="My line")
    axes.legend(title="My legend")
    svg = parse_svg(figure)
    _, _, width, height = map(float, svg.get("viewBox").split())
    elements = index_text_elements(svg)
    for text in ("My title", "My x", "My y", "My line", "My legend"):
        assert 0 < float(elements[text].get("x")) < width
        assert float(elements[text].get("font-size")) <= float(elements[text].get("y")) < height


def test_figure_title_and_figure_legend_are_rendered(run):
    figure = run.plot_loss()
    figure.suptitle("My title")
    figure.legend(figure.axes[0].lines[:1], ["My line"])
    assert {"My title", "My line"} <= index_text_elements(parse_svg(figure)).keys()


@pytest.mark.parametrize("location", ["left", "center", "right"])
def test_user_title_is_above_the_plot_heading(run, location):
    figure = run.plot_loss()
    figure.axes[0].set_title("My title", loc=location)
    elements = index_text_elements(parse_svg(figure))
    heading = elements["Mean loss"]
    assert float(elements["My title"].get("y")) < float(heading.get("y")) - float(heading.get("font-size"))


def test_default_text_color_follows_the_theme_except_in_a_legend(run):
    figure = run.plot_loss()
    figure.axes[0].set_title("My title")
    figure.axes[0].legend(figure.axes[0].lines[:1], ["My line"])
    elements = index_text_elements(parse_svg(figure))
    assert elements["My title"].get("fill") == "currentColor"
    assert elements["My line"].get("fill") == "#000000"
