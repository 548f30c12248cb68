"""The eight parts of a round, with their explanations and computed conclusions."""

from typing import NamedTuple

from ...formatting.notation import format_gain, symbols
from ...formatting.numbers import format_count, format_exact, format_number
from ...rendering.loss_format import format_distinct_losses
from ...rendering.names import format_class_name, format_feature_name
from ...rendering.selection import find_runner_up
from .search_layout import SearchLayout
from .snapshot import Snapshot
from .tree_layout import MAX_DRAWN_DEPTH, format_split_lines


class Part(NamedTuple):
    title: str
    intro: str
    derivation_scene: str
    sliders: str = ""  # The names of the sliders that act on this part, separated by spaces.


OVERVIEW_INTRO = (
    "Each round fits one small tree to the errors of the current predictions, and adds a fraction of that tree "
    "to the model. Press Next to see each part."
)
PARTS = frozendict(
    rows=Part(
        "Rows",
        "Each row has features and a target y. The loss measures how far a row's prediction is from its target.",
        "1",
    ),
    predictions=Part(
        "Predictions",
        "The orange mark is the model's current prediction, and the dot is the target. The pink line between "
        "them is the residual.",
        "1",
    ),
    gradients=Part(
        "g and h",
        "The gradient g is the slope of a row's loss, and the Hessian h is its curvature. A positive g means "
        "that a lower prediction would reduce the loss.",
        "3",
    ),
    search=Part(
        "Split search",
        "XGBoost sorts the rows by each feature and computes the gain of each candidate threshold from G and H, "
        "the sums of g and h on each side.",
        "best-split",
        "lambda gamma",
    ),
    tree=Part(
        "Tree",
        "The search repeats in each child, down to the maximum depth, and gamma prunes splits with too little "
        "gain. A wider branch carries more rows.",
        "7",
        "depth gamma",
    ),
    weights=Part(
        "Leaf weights",
        "Each leaf gets the weight that minimizes the objective for its rows. The weight has the opposite sign "
        "to G, and λ shrinks it toward zero.",
        "6",
        "lambda",
    ),
    shrinkage=Part(
        "× η",
        "The learning rate η multiplies every leaf weight. This shrinkage leaves part of the error for later "
        "trees to correct.",
        "1",
        "eta",
    ),
    update=Part(
        "New predictions",
        "Each row adds the value of its leaf to ŷ. The orange line shows how far the prediction moves, and the "
        "pink line is the residual that remains.",
        "1",
    ),
)


def describe_parts(snapshot: Snapshot, search: SearchLayout) -> dict[str, str]:
    """Return each part's conclusion, by name."""
    lesson, run, round_index = snapshot.lesson, snapshot.lesson.run, snapshot.round_index
    row_count, leaves = len(run.train.y), run.trees[snapshot.tree].leaves
    g = run.gradients(snapshot.tree)[0]
    source = (
        f"the base score plus {format_count(round_index, 'round')} of trees"
        if round_index
        else "the base score"
    )
    link_note = {
        "p": " The margin ŷ is converted to the probability p",
        "μ": " The margin ŷ is converted to the prediction μ",
    }.get(snapshot.prediction_symbol, "")
    if lesson.dataset.classes:
        link_note += f" of “{format_class_name(lesson, snapshot.output if run.n_outputs > 1 else 1)}”"
    depth = max(len(leaf.path) for leaf in leaves)
    pruned_count = len(run.trees[snapshot.tree].pruned_paths)
    return {
        "rows": f"The training set has {format_count(row_count, 'row')} and {format_count(run.n_features, 'feature')}.",
        "predictions": f"Round {round_index + 1} starts from {source}.{link_note}{link_note and '.'}",
        "gradients": f"The gradient is positive for {format_count(int((g > 0).sum()), 'row')} and negative "
        f"for {format_count(int((g < 0).sum()), 'row')}.",
        "search": _describe_search(snapshot, search),
        "tree": (
            f"The tree has {len(leaves):,} leaves and a depth of {depth}."
            if depth
            else "The tree is a single leaf."
        )
        + (f" Pruning removed {format_count(pruned_count, 'split')}." if pruned_count else "")
        + (
            f" Only its first {MAX_DRAWN_DEPTH} levels of splits are drawn."
            if depth > MAX_DRAWN_DEPTH
            else ""
        ),
        "weights": f"With λ = {format_exact(run.params.reg_lambda)}, "
        f"{_describe_range('leaf weight', [leaf.weight for leaf in leaves])}.",
        "shrinkage": f"With η = {format_exact(run.params.learning_rate)}, "
        f"{_describe_range('leaf value', [leaf.value for leaf in leaves])}.",
        "update": _describe_update(snapshot),
    }


def _describe_range(noun: str, values: list[float]) -> str:
    if len(values) == 1:
        return f"the only {noun} is {format_number(values[0])}"
    return f"the {noun}s range from {format_number(min(values))} to {format_number(max(values))}"


def _describe_search(snapshot: Snapshot, search: SearchLayout) -> str:
    lesson, tree, split = snapshot.lesson, snapshot.tree, search.split
    if split is None:
        return "The root has no split to use, so it stays a leaf."
    condition = " ".join(format_split_lines(lesson, tree, "", split, 32))
    gain = format_gain(split.gain, lesson.run.params.gamma)
    if lesson.run.node(tree, "").is_leaf:
        return f"The best candidate, {condition}, has a gain of {gain}, but the root stays a leaf."
    conclusion = f"The root splits on {condition}, with a gain of {gain}."
    if runner_up := find_runner_up(lesson, tree, ""):
        name = format_feature_name(lesson, runner_up[0], 20)
        conclusion += (
            f" The best {symbols.gain} of another feature is {format_number(runner_up[1])}, on {name}."
        )
    return conclusion


def _describe_update(snapshot: Snapshot) -> str:
    run, round_index = snapshot.lesson.run, snapshot.round_index
    before, after = run.train_loss[round_index : round_index + 2].tolist()
    before_text, after_text = format_distinct_losses([before, after])
    subject = f"Round {round_index + 1}"
    if run.n_outputs > 1:
        subject += f", with one tree for each of the {run.n_outputs} classes,"
    if before_text == after_text:
        return f"{subject} leaves the training loss at {after_text}."
    return f"{subject} {'lowers' if after < before else 'raises'} the training loss from {before_text} to {after_text}."
