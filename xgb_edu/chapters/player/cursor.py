"""The cursor over a sweep: every text that changes with the threshold, precomputed for each candidate.

The frontend only fills templates with a candidate's texts, and does no arithmetic.
"""

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np

from ...analysis import Lesson
from ...analysis.timeline import Step
from ...engine.formulas import compute_leaf_weight
from ...engine.sweep import Sweep
from ...formatting.latex import Formula, render_equations
from ...formatting.notation import format_gain, is_paper_notation
from ...formatting.numbers import format_count, format_exact, format_number
from ...rendering import formulas
from ...rendering.formulas import SplitNumbers
from ...rendering.names import format_candidate_tests, format_condition, format_condition_parts
from ...rendering.selection import to_sweep_coordinates
from ...rendering.split import SweepPlot

# Private-use characters mark a template's slots. `shorten_text` removes them from user input.
CANDIDATE_SLOT, QUESTION_SLOT, ROW_COUNT_SLOT, INDEX_SLOT, COMPARISON_SLOT, *NUMBER_SLOTS = (
    chr(0xE000 + index) for index in range(5 + len(SplitNumbers._fields))
)


class CursorData(TypedDict):
    """The JSON that the frontend needs to move the threshold. Each list has one item per candidate."""

    feature: int
    points: list[list[float]]
    thresholds: list[str]
    missingLeft: list[bool]
    start: int  # the index of the initial candidate
    band: float
    beyond: dict[str, str | None]  # the navigations past either end
    panels: dict[str, str]  # templates, by panel name
    texts: list[list[str]]  # the slot values
    reveal: NotRequired[str]  # the navigation that shows the answer


class CandidateText(NamedTuple):
    key: str  # identifies the candidate in a URL
    question: str
    row_counts: str


def render_paragraph(text: str) -> str:
    return f'<p aria-live="polite">{escape(text)}</p>'


def render_formulas(lines: Sequence[Formula], caption: str = "") -> str:
    heading = f"<h2>{escape(caption)}</h2>" if caption else ""
    return heading + "".join(render_equations(line.latex) for line in lines)


def build_cursor(lesson: Lesson, step: Step, feature: int, plot: SweepPlot, level: int) -> CursorData:
    sweep, params = plot.sweep, lesson.run.params
    slots, numbers = SplitNumbers(*NUMBER_SLOTS), formulas.format_split_numbers(sweep, params)
    sampling_note = f" sampled from {plot.candidate_count:,}" if plot.candidate_count > len(sweep) else ""
    sentence = f"{QUESTION_SLOT} sends {ROW_COUNT_SLOT}"
    panels = {}
    if level > 1:
        sums = f"G<sub>L</sub> = {slots.G_left} and H<sub>L</sub> = {slots.H_left}"
        sentence = f"Candidate {INDEX_SLOT} of {len(sweep):,}{sampling_note}: {sentence}, so {sums}"
    if level in (2, 3):
        relation = numbers[0].relation if numbers else "="
        panels["formula"] = render_formulas(
            formulas.build_split_formulas(slots._replace(relation=relation), params)[
                : 1 if level == 2 else None
            ],
            formulas.format_bounds_caption(sweep.node_params),
        )
    gain = (
        f"{slots.objective_reduction} (XGBoost reports {slots.gain})" if is_paper_notation() else slots.gain
    )
    panels["sentence"] = f"<p>{sentence}. The gain is {gain}{COMPARISON_SLOT}</p>"
    template_characters = set("".join(panels.values()))
    texts = []
    for index, candidate in enumerate(_format_candidates(lesson, step, feature, sweep)):
        # Numbers that this level does not show are omitted, to keep the frame small.
        slot_values = [
            text if slot in template_characters else ""
            for slot, text in zip(slots, numbers[index], strict=True)
        ]
        texts.append(
            [
                *candidate,
                str(index + 1),
                _compare_with_best(lesson, step, feature, sweep, index),
                *slot_values,
            ]
        )
    return _create_cursor(feature, plot, panels, texts)


def add_slots(cursor: CursorData, texts: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """Allocate a slot for each key of `texts`, append the values to each candidate, and return the slots."""
    slots = {
        name: chr(ord(CANDIDATE_SLOT) + len(cursor["texts"][0]) + index)
        for index, name in enumerate(texts[0])
    }
    for candidate, slot_values in zip(cursor["texts"], texts, strict=True):
        candidate += [slot_values[name] for name in slots]
    return slots


def fill_template(template: str, texts: Sequence[str]) -> str:
    return str(template).translate(dict(enumerate(texts, ord(CANDIDATE_SLOT))))


def build_question_cursor(lesson: Lesson, step: Step, feature: int, plot: SweepPlot) -> CursorData:
    """Build a cursor that shows each candidate's question but not its gain."""
    panels = {
        "sentence": f"<p>Your split is {QUESTION_SLOT}. Press Next to compare it with the best split.</p>"
    }
    candidates = _format_candidates(lesson, step, feature, plot.sweep)
    cursor = _create_cursor(
        feature, plot, panels, [[candidate.key, candidate.question] for candidate in candidates]
    )
    cursor["reveal"] = f"?shown=1&feature=&guess={CANDIDATE_SLOT}"
    return cursor


def _format_candidates(lesson: Lesson, step: Step, feature: int, sweep: Sweep) -> list[CandidateText]:
    """Return each candidate's URL key, question and row counts."""
    values = np.sort(
        to_sweep_coordinates(sweep, lesson.run.train.X[lesson.run.rows(step.tree, step.path), feature])
    )
    n_missing, dataset_feature = (
        int(np.isnan(values).sum()),
        lesson.dataset.features[feature],
    )  # NaN sorts last
    counts_below = np.searchsorted(values, sweep.threshold)
    if sweep.is_one_vs_rest:
        counts_below = (
            len(values) - n_missing - (np.searchsorted(values, sweep.threshold, "right") - counts_below)
        )
    subject, candidate_texts = escape(lesson.dataset.short_names(dataset_feature.column)), []
    tests = format_candidate_tests(lesson, feature, sweep)
    for threshold, test, missing_left, n_below in zip(
        sweep.threshold.tolist(), tests, sweep.missing_left.tolist(), counts_below.tolist(), strict=True
    ):
        if n_below in (0, len(values) - n_missing) and not sweep.categories:
            # With every present value on one side, the split only asks whether the value is missing.
            _, test = format_condition_parts(lesson, feature, "", bool(n_below))
        side, n_left = ("left", n_below + n_missing) if missing_left else ("right", n_below)
        key = f"{feature}_{_format_threshold(threshold)}"
        row_counts = f"{format_count(n_left, 'row')} left and {len(values) - n_left:,} right"
        if n_missing:
            key += f"_{side}"
            row_counts += f" (missing values go {side})"
        candidate_texts.append(CandidateText(key, f"{subject} {escape(test)}", row_counts))
    return candidate_texts


def _format_threshold(threshold: float) -> str:
    return str(np.float32(threshold)).replace("e+", "e").removesuffix(".0")


def _create_cursor(
    feature: int, plot: SweepPlot, panels: dict[str, str], texts: list[list[str]]
) -> CursorData:
    return {
        "feature": feature,
        "points": plot.points.tolist(),
        "thresholds": list(map(_format_threshold, plot.sweep.threshold)),
        "missingLeft": plot.sweep.missing_left.tolist(),
        "start": plot.start_index,
        "band": plot.band_half_width,
        "beyond": {},
        "panels": panels,
        "texts": texts,
    }


def _explain_monotone_violation(lesson: Lesson, feature: int, sweep: Sweep, index: int) -> str:
    """Return why a monotone constraint excludes a candidate, or "" if it does not."""
    if sweep.select_candidates(np.array([index])).reason[0] != "monotone_constraints":
        return ""
    sides = (sweep.G_left[index], sweep.H_left[index]), (sweep.G_right[index], sweep.H_right[index])
    left, right = (float(compute_leaf_weight(G, H, sweep.node_params)) for G, H in sides)
    digits = next(
        (
            digit_count
            for digit_count in range(4, 9)
            if format_number(left, digit_count) != format_number(right, digit_count)
        ),
        9,
    )
    direction, allowed_direction = ("fall", "rise") if lesson.run.trend(feature) > 0 else ("rise", "fall")
    return (
        f"the leaf weight would {direction} from {format_number(left, digits)} to {format_number(right, digits)}, "
        f"and a monotone constraint allows it only to {allowed_direction}"
    )


def _compare_with_best(lesson: Lesson, step: Step, feature: int, sweep: Sweep, index: int) -> str:
    best = lesson.run.node(step.tree, step.path).best
    best_gain = format_number(formulas.to_notation_gain(best.gain, lesson.run.params.gamma)) if best else ""
    if lesson.run.origin and best and sweep.allowed[index]:
        is_model_split = feature == best.feature and sweep.match_split(best)[index]
        if not is_model_split:
            return f", compared with {best_gain} for the model's split."
        if lesson.is_approximate(step.tree):
            return f" from the recomputed g and h. The model's stored split has {best_gain}."
        return ", and this is the model's own split."
    if not sweep.allowed[index] or best is None:
        if reason := _explain_monotone_violation(lesson, feature, sweep, index):
            return f", but this split is not allowed: {reason}."
        side = "L" if sweep.H_left[index] <= sweep.H_right[index] else "R"
        limit = format_exact(lesson.run.params.min_child_weight)
        return f", but H<sub>{side}</sub> is below min_child_weight = {limit}, so this split is not allowed."
    if sweep.gain[index] != best.gain:
        return f", compared with {best_gain} for the best split."
    if sweep.get_split(feature, index) == best:
        return ", the best at this node."
    return ", a tie with the best split, which was evaluated first."


def grade_guess(lesson: Lesson, step: Step, guess: str) -> str:
    """Compare `guess` with the best split. Return "" if no such candidate exists under these settings."""
    feature = next((index for index in range(lesson.run.n_features) if guess.startswith(f"{index}_")), None)
    best = lesson.run.node(step.tree, step.path).best
    if feature is None or best is None:
        return ""
    sweep = lesson.run.sweep(step.tree, step.path, feature)
    keys = [candidate.key for candidate in _format_candidates(lesson, step, feature, sweep)]
    if guess not in keys:
        return ""
    index = keys.index(guess)
    gamma = lesson.run.params.gamma
    gain, best_gain = (
        formulas.to_notation_gain(float(value), gamma) for value in (sweep.gain[index], best.gain)
    )
    gain_text = f"has a gain of {format_gain(float(sweep.gain[index]), gamma)}"
    answer = (
        f"{'The model chose' if lesson.run.origin else 'The best split is'} "
        f"{format_condition(lesson, step.tree, step.path, best)}, with a gain of {format_number(best_gain)}."
    )
    if not sweep.allowed[index]:
        reason = _explain_monotone_violation(lesson, feature, sweep, index)
        outcome = f"is not allowed: {reason or 'one child has an H below min_child_weight'}. {answer}"
    elif lesson.run.origin:
        outcome = f"{gain_text}. {answer}"
    elif gain == best_gain:
        outcome = f"{gain_text}, and no split does better. Well done!"
    else:
        percentage_text = f", or {math.floor(100 * gain / best_gain)}% of the highest" if gain > 0 else ""
        outcome = f"{gain_text}{percentage_text}. {answer}"
    condition = format_condition(lesson, step.tree, step.path, sweep.get_split(feature, index))
    return render_paragraph(f"Your split, {condition}, {outcome}")
