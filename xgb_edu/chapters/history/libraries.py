"""The scene on LightGBM and CatBoost: three growth policies, and a table that compares all five methods."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from ...rendering import canvas, palette
from ...rendering.html import render_html_table
from ...scenes import Panels, SceneContext
from . import figures
from .dataset import X, Y
from .growth import GrownTrees, TreeSplits, grow_trees, route_samples

DEPTH = 2
LEVEL_HEIGHT, TREE_HEIGHT = 74, 310  # In pixels.
TREE_TITLES = ("Level-wise (XGBoost's default)", "Leaf-wise (LightGBM)", "Oblivious (CatBoost)")
WIDE_LAYOUT = Markup(
    '<div style="display: grid; grid-template: minmax(0, 1fr) auto / repeat(3, minmax(0, 1fr)); column-gap: 1.2em">'
    '{}<div style="grid-column: 1 / -1; display: grid">{}</div></div>'
)
METHOD_ROWS = (
    (
        "AdaBoost",
        "Freund and Schapire, 1997",
        "y, with sample weights",
        "Misclassified samples get larger weights",
    ),
    (
        "Gradient boosting",
        "Friedman, 2001",
        "−g, by least squares",
        "Any differentiable loss; leaves are refitted",
    ),
    ("XGBoost", "Chen and Guestrin, 2016", "−g/h, with weights h", "h and λ take part in choosing the split"),
    (
        "LightGBM",
        "Ke et al., 2017",
        "−g/h, with weights h",
        "Leaf-wise growth, optional GOSS",
    ),
    (
        "CatBoost",
        "Prokhorenkova et al., 2018",
        "−g or −g/h",
        "Oblivious trees, ordered target statistics",
    ),
)


def compute_trees() -> GrownTrees:
    return grow_trees(X, Y - Y.mean(), DEPTH)


def compute_squared_error(splits: TreeSplits) -> float:
    """Return the mean squared error of predicting each leaf's mean target."""
    paths = route_samples(X, splits)
    return float(np.mean([(y - Y[paths == path].mean()) ** 2 for y, path in zip(Y, paths, strict=True)]))


def plot_tree(axes: Axes, splits: TreeSplits, title: str) -> None:
    """Draw a tree in pixel coordinates, with each leaf's samples below it."""
    width, height = axes.bbox.size
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    axes.text(width / 2, 18, title, **canvas.build_text_style(ha="center", weight="bold"))
    leaves = sorted(child for path in splits for side in "LR" if (child := path + side) not in splits)
    x = {path: width * (index + 0.5) / len(leaves) for index, path in enumerate(leaves)}
    for path in reversed(splits):
        x[path] = (x[path + "L"] + x[path + "R"]) / 2
    y = {path: 48 + LEVEL_HEIGHT * len(path) for path in x}
    for path in filter(None, x):
        canvas.draw_line(axes, [x[path[:-1]], x[path]], [y[path[:-1]], y[path]], palette.MUTED, 1.5, zorder=1)
    for path, answer in (("L", "yes"), ("R", "no")):
        canvas.draw_annotation(axes, (x[""] + x[path]) / 2, (y[""] + y[path]) / 2, answer, palette.MUTED, -4)
    box = {"boxstyle": "round,pad=0.45", "facecolor": palette.BACKGROUND, "edgecolor": palette.FOREGROUND}
    for path, split in splits.items():
        style = canvas.build_text_style(ha="center", va="center", bbox=box)
        axes.text(x[path], y[path], figures.format_split(*split), **style)
    sample_paths = route_samples(X, splits)
    for path in leaves:
        classes = np.sort(Y[sample_paths == path])
        rows, columns = np.divmod(np.arange(len(classes)), 3)
        columns = columns - (min(len(classes), 3) - 1) / 2
        leaf_height = 16 * rows.max() + 28
        axes.fill_between(
            [x[path] - 30, x[path] + 30],
            y[path] - 14,
            y[path] - 14 + leaf_height,
            facecolor=palette.BACKGROUND,
            edgecolor=palette.MUTED,
            zorder=2,
        )
        figures.draw_samples(axes, x[path] + 16 * columns, y[path] + 16 * rows, 13, classes)


def render_method_table(is_narrow: bool) -> Markup:
    if is_narrow:
        rows = [
            (Markup("<b>{}</b><br>{}").format(name, authors), f"Each tree fits {target}. {change}.")
            for name, authors, target, change in METHOD_ROWS
        ]
        return render_html_table(("Method", "What changes"), rows, text_columns=range(2))
    header = ("Method", "Authors", "Each tree fits", "What changes")
    return render_html_table(header, METHOD_ROWS, text_columns=range(len(header)))


def draw_libraries(context: SceneContext) -> Panels:
    trees = context.get_cached(compute_trees)
    width, _ = context.compute_figure_size(1 / len(trees))
    diagrams = []
    for splits, title in zip(trees, TREE_TITLES, strict=True):
        # A phone stacks the trees, so a shallower one needs less height.
        height = TREE_HEIGHT - context.is_narrow * (DEPTH - max(map(len, splits))) * (LEVEL_HEIGHT - 30)
        axes = canvas.add_axes(canvas.create_figure(width, height), 8, 0, width - 16, height)
        plot_tree(axes, splits, title)
        if splits is trees.oblivious:
            canvas.draw_legend(axes, figures.BINARY_LEGEND, y=0, y_offset=6)
        diagrams.append(Markup(context.render_figure(axes, f"{title}: a tree with {2**DEPTH} leaves")))
    diagram_markup, table = Markup().join(diagrams), render_method_table(context.is_narrow)
    errors = [f"{compute_squared_error(splits):.3f}" for splits in trees]
    return Panels(
        [Markup("<div>{}</div>").format(diagram_markup), table]
        if context.is_narrow
        else [WIDE_LAYOUT.format(diagram_markup, table)],
        Markup(
            "With {} leaves each, the trees reach mean squared errors of {} (level-wise), {} (leaf-wise) and "
            "{} (oblivious) on the training set."
        ).format(2**DEPTH, *errors),
        Markup(
            "LightGBM and CatBoost are two other gradient boosting libraries. "
            "By default, XGBoost grows a tree one level at a time. LightGBM grows <b>leaf-wise</b>: it splits the leaf "
            "with the largest gain next. CatBoost builds <b>oblivious trees</b>, which use one split for a whole level."
        ),
        note="LightGBM can train on the large-gradient rows plus a random subset of the other rows. This method is "
        "called GOSS (gradient-based one-side sampling). CatBoost replaces a category, such as a city, with the "
        "mean target of earlier rows in that category. These means are called ordered target statistics."
        " The diagrams illustrate the growth policies and are not the libraries' own output.",
    )
