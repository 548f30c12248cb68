"""How the grow policy and the timing of the gamma test determine a tree's splits."""

import numpy as np
from markupsafe import Markup

from ...data import builtin
from ...formatting.notation import format_gain, symbols
from ...formatting.numbers import format_count
from ...rendering.conclusion import format_conclusion
from ...rendering.formulas import build_prune_formula
from ...rendering.loss_format import format_distinct_losses
from ...rendering.tree import MAX_LEAF_COUNT, build_tree_diagram
from ...rendering.tree_pair import render_tree_pair
from ...scenes import Panels, SceneContext
from . import plots
from .downsampling import build_player_links, format_sample_note, get_downsampled_dataset

POLICIES = {"depthwise": "Level-wise", "lossguide": "Leaf-wise"}
METHODS = {"hist": "Pre-pruning (hist)", "exact": "Post-pruning (exact)"}
GAMMAS = (0, 0.1, 0.5, 1, 2, 5, 10, 20, 50, 100)


def draw_grow_policies(context: SceneContext) -> Panels:
    max_leaves = context.add_slider(
        "leaves", "Leaves (max_leaves)", range(2, MAX_LEAF_COUNT + 1), 4, animated=True
    )
    overrides = {"max_leaves": max_leaves, "max_depth": 0, "n_estimators": 1, "tree_method": "hist"}
    depthwise, lossguide = lessons = [
        context.train_variant(get_downsampled_dataset(context), grow_policy=policy, **overrides)
        for policy in POLICIES
    ]
    splits = [lesson.run.trees[0].splits for lesson in (lossguide, depthwise)]
    if {node.path for node in splits[0]} == {node.path for node in splits[1]}:
        limit_note = (
            " No further split is allowed or has a large enough gain."
            if len(splits[0]) + 1 < max_leaves
            else ""
        )
        conclusion = format_conclusion(
            "Both policies grow the same tree.",
            f"The tree has {format_count(len(splits[0]) + 1, 'leaf', 'leaves')}.{limit_note}",
        )
    else:
        lossguide_gain, depthwise_gain = gains = [sum(node.split.gain for node in nodes) for nodes in splits]
        text = (
            f"Its {symbols.gain}s add up to {', compared with '.join(format_distinct_losses(gains))} for "
            "level-wise growth."
        )
        if (
            lossguide.run.held_out and lossguide.run.n_outputs == 1
        ):  # With more outputs, other trees affect the loss.
            losses = [lesson.run.held_out_loss[1] for lesson in (lossguide, depthwise)]
            text += f" Its validation loss is {', compared with '.join(format_distinct_losses(losses))}."
        comparison = (
            "a larger"
            if lossguide_gain > depthwise_gain
            else "a smaller"
            if lossguide_gain < depthwise_gain
            else "the same"
        )
        conclusion = format_conclusion(
            f"Leaf-wise growth achieves {comparison} total gain.",
            text,
        )
    diagrams = {
        f"{title} ({policy})": build_tree_diagram(lesson, 0)
        for (policy, title), lesson in zip(POLICIES.items(), lessons, strict=True)
    }
    return Panels(
        render_tree_pair(diagrams, "The first tree"),
        conclusion,
        "Level-wise growth makes every split of one level, from left to right, before it starts the "
        "next level. Leaf-wise growth always makes the split with the largest gain, at any depth.",
        note="XGBoost calls these policies “depthwise” and “lossguide”. The diagrams show the first tree, "
        "built with the histogram method, because the exact greedy algorithm "
        f"ignores max_leaves.{format_sample_note(context, lossguide)}",
        links=build_player_links(context, lossguide, "0.root", "Step through leaf-wise growth"),
    )


def draw_pruning(context: SceneContext) -> Panels:
    gamma = context.add_slider("gamma", "gamma", GAMMAS, 2)
    show_regions = context.add_choice(
        "regions", "Show", {False: "First tree", True: "Whole model"}, kind="buttons"
    )
    lessons = {
        method: context.train_independent(
            builtin.load("xor"), tree_method=method, gamma=float(gamma), base_score=0.5
        )
        for method in METHODS
    }
    hist_run, exact_run = runs = [lesson.run for lesson in lessons.values()]
    root, hist_stops = exact_run.node(0, ""), hist_run.node(0, "").is_leaf
    gain, child_gain = (
        format_gain(root.split.gain, gamma),
        format_gain(max(exact_run.node(0, side).split.gain for side in "LR"), gamma),
    )
    if not hist_stops:
        conclusion = format_conclusion(
            "Both methods keep the root split.", f"Its gain is {gain}, so gamma does not prune it."
        )
    elif root.is_leaf:
        conclusion = format_conclusion(
            "Both methods end with a single leaf.",
            f"Even the best split below the root, with a gain of {child_gain}, is pruned at this gamma.",
        )
    else:
        conclusion = format_conclusion(
            "Only post-pruning finds the pattern.",
            f"The root split's gain is only {gain}, so pre-pruning stops there. Post-pruning finds a gain "
            f"of {child_gain} one level down, so it keeps the root split too.",
        )
    accuracies = [np.mean((run.margins[-1, :, 0] > 0) == run.train.y) for run in runs]
    if show_regions:
        figures = [plots.draw_model_fit(context, lesson, lesson.run.n_rounds) for lesson in lessons.values()]
    else:
        diagrams = {METHODS[method]: build_tree_diagram(lesson, 0) for method, lesson in lessons.items()}
        figures = render_tree_pair(diagrams, "The first tree")
    links = [
        context.link_to_page(f"Step through {method}", "train", lesson, step="0.root")
        for method, lesson in lessons.items()
    ]
    return Panels(
        figures,
        conclusion,
        Markup(
            "Here the class depends on whether x1 and x2 have the same sign (XOR), so neither feature helps "
            "alone. <b>Pre-pruning</b> stops at a split whose {} is below gamma. "
            "<b>Post-pruning</b> grows the whole tree first, then removes "
            "such splits from the bottom up."
        ).format(symbols.gain),
        [build_prune_formula(root, exact_run.params)] if hist_stops else [],
        "The histogram method (hist) uses pre-pruning, and the exact greedy algorithm (exact) uses "
        f"post-pruning. Their training accuracies are {accuracies[0]:.0%} and {accuracies[1]:.0%}.",
        links,
    )
