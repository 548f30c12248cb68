"""The scene of /round: its controls, its sequence of steps and its links."""

import math

from ...analysis import Lesson
from ...analysis.timeline import format_node_address, has_steps
from ...formatting.numbers import format_count, format_exact, format_number
from ...rendering.html import render_template
from ...scenes import Chapter, Link, Scene, SceneContext, Screen, UnsupportedDataError, build_navigation
from .diagram import COLOR_VARIABLES, DEFAULT_DATASET, DEFAULT_SETTINGS, lay_out_diagram, render_diagram
from .formulas import ROW_FORMULA_PARTS, render_formulas
from .loss_curve import render_loss_curve
from .parts import OVERVIEW_INTRO, PARTS
from .snapshot import MAX_ROW_COUNT, RowTrace, Snapshot, select_drawn_rows, take_snapshot

LAMBDA_VALUES = (0.0, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 100.0)
LEARNING_RATES = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0)
PART_DELAY_MS, ROUND_DELAY_MS = 2500, 1000


def draw_round(context: SceneContext) -> Screen:
    lesson = context.lesson if context.state.has_model else _train_with_sliders(context)
    if lesson.run.origin and not has_steps(lesson.run):
        raise UnsupportedDataError(lesson.run.origin.verdict)
    sliders = list(context.controls)
    tree = context.select_tree(lesson)
    part_name = context.get_raw_value("part")
    part_name = part_name if part_name in PARTS else ""

    rows = context.get_cached(select_drawn_rows, lesson)
    followed_row = context.apply_followed_row(lesson).followed_row
    if followed_row is not None and followed_row not in rows:
        rows = sorted([*rows[: MAX_ROW_COUNT - 1], followed_row])
    snapshot = take_snapshot(lesson, tree, rows)
    diagram = context.get_cached(lay_out_diagram, lesson, tree, rows)
    example_slot = (
        max(range(len(rows)), key=lambda slot: abs(snapshot.traces[slot].g))
        if followed_row is None
        else rows.index(followed_row)
    )
    example, has_row_formula = snapshot.traces[example_slot], part_name in ROW_FORMULA_PARTS
    selected_slot = example_slot if has_row_formula or followed_row is not None else None
    part_navigations = {
        name: context.link_to_values("", part=None if name == part_name else name).navigation
        for name in PARTS
    }
    # A static site has no frames for a followed row. Pointing needs none.
    row_navigations = {
        slot: build_navigation(row=None if trace.row_index == followed_row else trace.row_number)
        for slot, trace in enumerate(() if context.is_static else snapshot.traces)
    }
    is_complete = part_name in ("", "update")
    html = render_template(
        "chapters/round/screen.html",
        color_variables=COLOR_VARIABLES,
        question=context.scene.question,
        intro=PARTS[part_name].intro if part_name else OVERVIEW_INTRO,
        position_controls=context.controls[len(sliders) :],
        sliders=sliders,
        diagram=render_diagram(
            snapshot, diagram, part_navigations, row_navigations, part_name, selected_slot
        ),
        conclusion=diagram.conclusions[part_name or "update"],
        formulas=part_name and render_formulas(part_name, snapshot, diagram.search, example),
        example=example if has_row_formula else None,
        links=_create_links(context, snapshot, part_name, example) if part_name else [],
        note=_describe_sampling(snapshot),
        loss_curve=render_loss_curve(lesson.run, snapshot.round_index + is_complete),
        snapshot=snapshot,
        selected_slot=selected_slot,
        format_number=format_number,
    )
    return Screen(
        "round",
        {"round": html},
        navigations=_build_navigations(context, snapshot, part_name),
        frontend_data={"playDelay": PART_DELAY_MS if part_name else ROUND_DELAY_MS},
    )


def _train_with_sliders(context: SceneContext) -> Lesson:
    """Add the sliders, which start at the dataset's settings, and train with their values."""
    run = context.train_variant().run
    params, root = run.params, run.node(0, "")
    gamma_values = _list_gamma_values(root.best.gain if root.best else 0)
    return context.train_variant(
        max_depth=context.add_slider("depth", "Maximum depth", range(1, 7), params.max_depth),
        gamma=context.add_slider("gamma", "Pruning: gamma (2γ)", gamma_values, params.gamma, format_exact),
        reg_lambda=context.add_slider("lambda", "L2 regularization λ", LAMBDA_VALUES, params.reg_lambda),
        learning_rate=context.add_slider("eta", "Learning rate η", LEARNING_RATES, params.learning_rate),
    )


def _list_gamma_values(root_gain: float) -> list[float]:
    """Return 0 and the series 1, 3, 10… over three decades, ending above `root_gain`."""
    power = math.floor(math.log10(root_gain)) + 1 if 0 < root_gain < math.inf else 0
    return [
        0.0,
        *(float(f"{digit}e{exponent}") for exponent in range(power - 3, power) for digit in (1, 3)),
        10.0**power,
    ]


def _build_navigations(context: SceneContext, snapshot: Snapshot, part_name: str) -> dict[str, str]:
    """Step through the parts of the first round, or of one with a selected part, and then round by round."""
    run, round_index, part_names = snapshot.lesson.run, snapshot.round_index, ["", *PARTS]

    def navigate_to(target_round: int, target_part: str = "") -> str:
        tree = target_round * run.n_outputs + snapshot.output
        step = f"{tree}.gradients" if tree else None
        return context.link_to_values("", step=step, part=target_part).navigation

    part_index, navigations = part_names.index(part_name), {}
    if (part_name or round_index == 0) and part_name != part_names[-1]:
        navigations["next"] = navigations["play"] = navigate_to(round_index, part_names[part_index + 1])
    elif round_index + 1 < run.n_rounds:
        navigations["next"] = navigations["play"] = navigate_to(round_index + 1)
    else:
        navigations["replay"] = navigate_to(0)
    if part_name:
        navigations["back"] = navigate_to(round_index, part_names[part_index - 1])
    elif round_index:
        navigations["back"] = navigate_to(round_index - 1, part_names[-1] if round_index == 1 else "")
    return navigations


def _create_links(context: SceneContext, snapshot: Snapshot, part_name: str, example: RowTrace) -> list[Link]:
    lesson, tree = snapshot.lesson, snapshot.tree
    first_tree = tree - snapshot.output
    leaf_step = format_node_address(tree, example.leaf.path)
    step = {
        "rows": "base",
        "predictions": f"{first_tree - 1}.update" if first_tree else "base",
        "gradients": f"{tree}.gradients",
        "search": format_node_address(tree, ""),
        "tree": format_node_address(tree, list(lesson.run.trees[tree].nodes)[-1]),
        "weights": leaf_step,
        "shrinkage": leaf_step,
        "update": f"{first_tree + lesson.run.n_outputs - 1}.update",
    }[part_name]
    player_label, derivation_label = "See this step in the player", "Derive this"
    scene_id = PARTS[part_name].derivation_scene
    if context.is_static:  # A static site has those chapters only on their own data.
        return [
            context.link_to_page(player_label, "train", step=step),
            context.link_to_page(derivation_label, "derivation", at=scene_id),
        ]
    row_query = {"row": example.row_number} if part_name in ROW_FORMULA_PARTS else {}
    derivation_step = f"{tree}.gradients" if part_name in ("rows", "predictions", "tree") else step
    return [
        context.link_to_page(player_label, "train", lesson, step=step, **row_query),
        context.link_to_page(
            derivation_label, "derivation", lesson, at=scene_id, step=derivation_step, **row_query
        ),
    ]


def _describe_sampling(snapshot: Snapshot) -> str:
    run = snapshot.lesson.run
    row_count, fitted_count = len(run.train.y), run.node(snapshot.tree, "").n_rows
    notes = []
    if len(snapshot.traces) < row_count:
        notes.append(
            f"The diagram draws {len(snapshot.traces)} of the {row_count:,} {snapshot.lesson.row_noun}s."
        )
    if snapshot.lesson.is_approximate(snapshot.tree):
        notes.append("The tree is your model's own, but g, h and the split search are approximate.")
    elif fitted_count < row_count:
        notes.append(f"This tree is fitted to a subsample of {format_count(fitted_count, 'row')}.")
    elif notes:
        notes.append("The gains and the leaf weights use all of them.")
    return " ".join(notes)


ROUND = Chapter(
    "round",
    "One round",
    "How do the parts of the algorithm fit together?",
    (
        Scene(
            "round",
            "One round",
            "What happens in one boosting round?",
            draw_round,
            DEFAULT_DATASET,
            DEFAULT_SETTINGS,
        ),
    ),
    style="chapters/round/round.css",
    models="any",
    shows_notation_switch=True,
)
