"""The code panel shows the engine's real source, variable values and executed line."""

import html
import inspect
import re
import sys
from urllib.parse import urlencode

import numpy as np
import pytest

from tests.rendered_scene import RenderedScene
from xgb_edu.chapters.player.cursor import fill_template
from xgb_edu.engine import formulas, scan, scan_passes
from xgb_edu.formatting.numbers import format_number
from xgb_edu.rendering.listing import parse_source

SCAN = scan.scan_feature


def parse_listing(markup):
    """Return each line as its CSS class, its text, and the values beside its variables."""
    lines = []
    for line_class, line in re.findall(r'<div class="(\w*)">(.*?)</div>', markup):
        line = html.unescape(re.sub("</?span[^>]*>", "", line))
        values = dict(re.findall(r"([\w.]*)<samp>(.*?)</samp>", line))
        values |= dict(zip(["return"], re.findall('"result">(.*?)<', line), strict=False))
        lines.append((line_class, re.sub("<samp.*?</samp>", "", line), values))
    return lines


def trace_sweep(monkeypatch, run, step, feature):
    """Trace a sweep. Return it and, for each candidate, the executed lines with the locals after each."""
    traces, executed_lines = [], []

    def trace_frame(frame, event, _):
        if frame.f_code is not SCAN.__code__:
            return None
        if executed_lines:
            executed_lines[-1][1].update(frame.f_locals)
        line = inspect.getsourcelines(SCAN)[0][frame.f_lineno - SCAN.__code__.co_firstlineno].rstrip()
        if "log_candidate(" in line:
            traces.append(dict(executed_lines))
        if "row = order" in line:
            executed_lines.clear()
        executed_lines.append((line, {}))
        return trace_frame

    def call_with_tracing(*arguments):
        previous_tracer = sys.gettrace()
        sys.settrace(trace_frame)
        try:
            return SCAN(*arguments)
        finally:
            sys.settrace(previous_tracer)

    monkeypatch.setattr(scan_passes, "_run_compiled_scan", call_with_tracing)
    return run.sweep(step.tree, step.path, feature), traces


@pytest.mark.parametrize(
    ("settings", "outcome_count"),
    [
        ({"dataset": "six_rows", "min_child_weight": 2}, 2),
        ({"dataset": "curve", "monotone_constraints": "(1)", "tree_method": "hist", "max_bin": 16}, 2),
        ({"dataset": "penguins", "tree_method": "hist", "max_bin": 12, "min_child_weight": 15}, 3),
        ({"dataset": "penguins_mass", "enable_categorical": "true", "max_cat_to_onehot": 1}, 1),
    ],
)
def test_scan_listing_matches_traced_execution(monkeypatch, settings, outcome_count):
    scene = RenderedScene(f"train?{urlencode(settings)}&n_estimators=1&step=0.root&level=4")
    lesson, cursor = scene.context.lesson, scene.frame["walk"]
    assert fill_template(cursor["panels"]["code"], cursor["texts"][cursor["start"]]) == scene.panels["code"]
    source = re.sub(r' *""".*"""\n', "", inspect.getsource(SCAN), flags=re.S)
    assert [text for _, text, _ in parse_listing(scene.panels["code"])] == source.splitlines()

    sweep, traces = trace_sweep(monkeypatch, lesson.run, scene.context.read_step(lesson), cursor["feature"])
    highlighted_lines = set()
    for texts, threshold, missing_left in zip(
        cursor["texts"], cursor["thresholds"], cursor["missingLeft"], strict=True
    ):
        (scan_index,) = sweep.scan_order[
            (sweep.threshold == np.float32(threshold)) & (sweep.missing_left == missing_left)
        ]
        executed_lines, names = traces[scan_index], set()
        final_locals = list(executed_lines.values())[-1]
        for line_class, text, values in parse_listing(fill_template(cursor["panels"]["code"], texts)):
            if line_class == "idle":
                assert text not in executed_lines
                continue
            for name, value in values.items():
                expected = executed_lines.get(text, final_locals)[name]
                assert value == (
                    str(expected)
                    if isinstance(expected, bool | np.bool_)
                    else format_number(expected, is_grouped=False)
                ), text
                names.add(name)
            if line_class == "lit":
                is_new_best = any("best_index, best_gain =" in line for line in executed_lines)
                assert (
                    "evaluate_split("
                    if not final_locals["allowed"]
                    else "best_gain ="
                    if is_new_best
                    else "> best_gain"
                ) in text
                assert text in executed_lines
                names.add("lit")
                highlighted_lines.add(text)
        assert names >= {
            "G_left",
            "H_left",
            "G_right",
            "H_right",
            "parent_score",
            "gain",
            "allowed",
            "best_gain",
            "lit",
        }
    assert len(highlighted_lines) >= outcome_count


def test_leaf_listing_shows_formulas_and_return_values():
    scene = RenderedScene("train?dataset=dosage_regression&step=0.L&level=4")
    lines = parse_listing(scene.panels["code"])
    source = inspect.getsource(formulas.compute_leaf_weight) + inspect.getsource(formulas.compute_leaf_value)
    assert [text for _, text, _ in lines] == source.splitlines()
    assert lines[0][2] == {"G": "10.5", "H": "1"}
    assert [values["return"] for line_class, _, values in lines if line_class == "lit"] == ["−10.5", "−3.15"]


def test_ask_first_hides_code_panel():
    scene = RenderedScene("train?dataset=six_rows&step=0.root&level=4&ask=1")
    assert "code" not in scene.panels | scene.frame["walk"]["panels"]


@pytest.mark.parametrize("text", ["no such line", "G_left"])
def test_absent_or_ambiguous_source_line_is_an_error(text):
    with pytest.raises(LookupError, match="expected 1"):
        parse_source(scan.scan_feature).find_line(text)
