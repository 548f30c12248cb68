"""The engine's source beside a step. In a sweep, the values and the highlighted line follow the threshold."""

import numpy as np

from ...analysis import Lesson
from ...analysis.timeline import Step
from ...engine import formulas
from ...engine.scan import evaluate_split, scan_feature
from ...engine.sweep import Sweep
from ...rendering.listing import RETURN_KEY, format_value, parse_source, render_listing, render_traced_call
from .cursor import CursorData, add_slots, fill_template, render_paragraph
from .kinds import get_kind_module

SUM_NAMES = "G_left", "H_left", "G_right", "H_right"
# Substrings that identify lines of `scan_feature`: one per outcome of a candidate, and two per direction.
EVALUATION_LINE, COMPARISON_LINE, UPDATE_LINE = (
    "= evaluate_split(",
    "gain > best_gain",
    "best_index, best_gain = i",
)
DIRECTION_LINES = {True: ("G_right + float(", "= G - G_right"), False: ("G_left + float(", "= G - G_left")}


def render_step_code(lesson: Lesson, step: Step) -> str:
    calls, caption = get_kind_module(step).list_traced_calls(lesson, step)
    return (render_paragraph(caption) if caption else "") + "".join(
        render_traced_call(*call) for call in calls
    )


def _compute_previous_gains(sweep: Sweep) -> dict[int, float]:
    """Map each candidate's `scan_order` to the best earlier gain in its direction, or NaN."""
    previous_gains: dict[int, float] = {}
    for missing_left in (False, True):
        scan = sweep.select_candidates(sweep.missing_left == missing_left)
        scan = scan.select_candidates(np.argsort(scan.scan_order))
        best_gains = np.fmax.accumulate(np.append(np.nan, np.where(scan.allowed, scan.gain, np.nan)))
        previous_gains |= dict(zip(scan.scan_order.tolist(), best_gains.tolist(), strict=False))
    return previous_gains


def render_sweep_code(lesson: Lesson, step: Step, sweep: Sweep, cursor: CursorData) -> str:
    """Add the listing's template to `cursor`, and return the listing at the initial candidate."""
    run, feature = lesson.run, cursor["feature"]
    previous_gains = _compute_previous_gains(run.sweep(step.tree, step.path, feature))
    slots = add_slots(
        cursor, [_describe_candidate(sweep, index, previous_gains) for index in range(len(sweep))]
    )
    G, H = float(sweep.G_left[0] + sweep.G_right[0]), float(sweep.H_left[0] + sweep.H_right[0])
    parent_score = formulas.compute_score(G, H, sweep.node_params)
    constants = {"G": G, "H": H, "parent_score": parent_score, "monotone_sign": run.trend(feature)}
    texts = slots | {name: format_value(value) for name, value in constants.items()}

    # A one-vs-rest split is evaluated without a scan.
    function = evaluate_split if sweep.is_one_vs_rest else scan_feature
    source = parse_source(function)
    if sweep.is_one_vs_rest:
        line_classes = {source.body[-1]: "lit"}
        assignments = "H_right = sums", "gain = compute_gain("
        overrides = {(source.body[-1], RETURN_KEY): f"{slots['gain']}, {slots['allowed']}"}
    else:
        tracked_lines = (
            EVALUATION_LINE,
            COMPARISON_LINE,
            UPDATE_LINE,
            *DIRECTION_LINES[True],
            *DIRECTION_LINES[False],
        )
        line_classes = {source.find_line(text): slots[text] for text in tracked_lines}
        assignments = "has_missing = column", "parent_score = "
        overrides = {(source.find_line(UPDATE_LINE), "best_gain"): slots["gain"]}
    lines = *range(source.docstring.start), *map(source.find_line, assignments), *line_classes
    values = {(line, name): texts.get(name, "") for line in lines for name in source.list_names(line)}
    unknown_names = {*SUM_NAMES, *constants, "gain", "allowed"} - {name for _, name in values}
    if unknown_names and not sweep.is_one_vs_rest:
        raise LookupError(f"{source.location} has no variable named {', '.join(sorted(unknown_names))}.")
    template = render_listing(function, values | overrides, line_classes, brief=True)
    cursor["panels"]["code"] = str(template)
    return fill_template(template, cursor["texts"][cursor["start"]])


def _describe_candidate(sweep: Sweep, index: int, previous_gains: dict[int, float]) -> dict[str, str]:
    """Return one candidate's variables as text, and the CSS class of each tracked line."""
    variables = {
        name: getattr(sweep, name)[index] for name in (*SUM_NAMES, "gain", "allowed", "missing_left")
    }
    best_gain = previous_gains[int(sweep.scan_order[index])]
    variables["best_gain"] = np.nan_to_num(best_gain)
    last_line = (
        EVALUATION_LINE
        if not variables["allowed"]
        else COMPARISON_LINE
        if variables["gain"] <= best_gain
        else UPDATE_LINE
    )
    line_classes = {EVALUATION_LINE: "", COMPARISON_LINE: "", UPDATE_LINE: "idle", last_line: "lit"}
    for missing_left, lines in DIRECTION_LINES.items():
        line_classes |= dict.fromkeys(lines, "" if missing_left == variables["missing_left"] else "idle")
    return {name: format_value(value) for name, value in variables.items()} | line_classes
