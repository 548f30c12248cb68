"""The HTML summary of a run. It has two figures, whatever the size of the run."""

from dataclasses import asdict
from html import escape

from ..analysis import Lesson
from ..engine.early_stopping import describe_criterion, get_stopping_metric
from ..engine.params import DEFAULTS
from ..engine.releases import find_default_release
from ..formatting.names import format_node_name, shorten_text
from ..formatting.numbers import format_count, format_number
from ..rendering import canvas
from ..rendering.model import HEIGHT, WIDTH, plot_loss, plot_model
from ..rendering.names import format_class_name
from .display import MATHJAX_IGNORE_CLASSES


def _describe_run(lesson: Lesson) -> list[str]:
    run = lesson.run
    if run.origin:
        return [
            f"{format_count(len(run.trees), 'tree')} that XGBoost trained, for {run.loss.name}.",
            str(run.origin),
        ]
    defaults = DEFAULTS | {"release": find_default_release()}
    custom_settings = [
        f"{name}={value}"
        for name, value in asdict(run.params).items()
        if name != "objective" and value != defaults[name]
    ]
    sentences = [
        f"{format_count(len(run.trees), 'tree')} for {shorten_text(lesson.dataset.target)}, from "
        f"{format_count(len(run.train.y), 'row')} and {format_count(run.n_features, 'feature')}.",
        f"Loss: {run.loss.name}. Settings: {', '.join(custom_settings) or 'the defaults'}.",
        f"The mean training loss goes from {format_number(run.train_loss[0])} to {format_number(run.train_loss[-1])}.",
    ]
    if run.best_round and get_stopping_metric(run.loss, run.params):
        sentences[-1] += (
            f" The {describe_criterion(run.loss, run.params)} is best after round {run.best_round}."
        )
    elif run.best_round:
        best_loss = format_number(run.held_out_loss[run.best_round])
        sentences[-1] += f" The validation loss is lowest after round {run.best_round}, at {best_loss}."
    if run.loss.task == "binary":
        sentences.append(f"Predictions are the probability of “{format_class_name(lesson, 1)}”.")
    return sentences + [
        f"The split forced at {format_node_name(path)} of tree {tree + 1} was not made: {reason}."
        for (tree, path), reason in run.unapplied.items()
    ]


@canvas.use_default_style()
def render_summary(lesson: Lesson) -> str:
    rounds, figures = lesson.run.n_rounds, {}
    if len(lesson.run.train.y):  # A model loaded without data has no rows.
        figures["The finished model"] = plot_model(lesson, rounds).figure
        figures["The mean loss after each round"] = plot_loss(lesson, rounds, height=HEIGHT)
    figures_html = "".join(
        f'<div style="width: {1.15 * WIDTH:.0f}px">{canvas.to_svg(figure, label)}</div>'
        for label, figure in figures.items()
    )
    return (
        f'<div class="{MATHJAX_IGNORE_CLASSES}"><p>{"<br>".join(map(escape, _describe_run(lesson)))}</p>'
        f'<div style="display: flex; flex-wrap: wrap; gap: 16px">{figures_html}</div>'
        '<p>Look closer with <code>.trees[0]</code>, <code>.step("0.root")</code>, <code>.node_table()</code> '
        "or <code>.player()</code>.</p></div>"
    )
