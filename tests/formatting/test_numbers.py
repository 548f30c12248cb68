"""Thousands separators, digit counts and threshold spellings."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from tests.number_checks import find_number_defects
from tests.rendered_scene import RenderedScene
from xgb_edu.chapters.practice.grading import Blank, Verdict, grade_answer
from xgb_edu.data.dataset import Dataset, Feature
from xgb_edu.formatting.latex import to_latex, to_mathml
from xgb_edu.formatting.numbers import format_compact, format_number, format_thresholds, should_group_digits
from xgb_edu.formatting.plain_text import to_plain_text


def create_table(name, column):
    settings = {"n_estimators": 1, "max_depth": 1, "tree_method": "hist"}
    y = 100.0 * (np.arange(len(column)) >= len(column) // 2)
    return Dataset(
        "upload", "Table", np.array(column, float)[:, None], y, (Feature(name),), "y", (), 0, settings
    )


@pytest.mark.parametrize(
    ("value", "expected_text", "expected_compact_text"),
    [
        (0.285714, "0.2857", "0.286"),
        (-2857.14, "−2,857", "−2,857"),
        (9999.7, "10,000", "10,000"),
        (285714.3, "285,714", "286k"),
        (999_800, "999,800", "1M"),
        (112036064, "112,036,064", "112M"),
        (2.85714e9, "2.857e9", "2.86e9"),
    ],
)
def test_integer_digits_are_grouped_and_never_padded(value, expected_text, expected_compact_text):
    assert (format_number(value), format_compact(value)) == (expected_text, expected_compact_text)


def test_grouped_number_is_one_mathml_token():
    assert to_latex(-1234567.8) == "{{-1{,}234{,}568}}"
    assert to_plain_text(to_latex(-1234567.8)) == "−1,234,568"
    markup = to_mathml(rf"1,200^2 + {to_latex(1234.5, 5)} + f(1, 200) \text{{ of 3,000 rows}}")
    assert re.findall("<mn>(.*?)</mn>", markup) == ["1,200", "2", "1,234.5", "1", "200"]


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("built", [1890, 2009, np.nan], False),
        ("yr_renovated", [0, 2009], False),
        ("customerID", [10001, 94110], False),
        ("width", [10001, 94110], True),
        ("income per year", [1890.5, 52000], True),
    ],
)
def test_years_and_identifiers_are_not_grouped(name, values, expected):
    assert should_group_digits(name, np.array(values)) == expected


def test_feature_values_are_grouped_except_for_years_and_input_fields():
    years, masses = create_table("built", range(2000, 2010)), create_table("mass", range(4000, 4010))
    assert "built < 2005" in RenderedScene("train?step=0.root", years).get_text("sentence")
    assert not re.search(r"2,0\d\d", RenderedScene("train?step=0.root", years).get_text())
    assert "mass < 4,005" in RenderedScene("train?step=0.root", masses).get_text("sentence")
    rendered = RenderedScene("predict?row=1", masses)
    assert "4,000" in rendered.get_text()
    assert not re.search(r'<input[^>]* value="4,0', "".join(rendered.panels.values()))


def test_thresholds_at_float64_values_are_short_and_partition_rows_like_the_model():
    column = np.random.default_rng(0).normal(size=300)
    thresholds = np.sort(column)[1:].astype(np.float32)
    for threshold, text in zip(thresholds, format_thresholds(thresholds, column), strict=True):
        assert len(text.lstrip("−0.").replace(".", "")) <= 7
        assert ((column < float(text.replace("−", "-"))) == (column.astype(np.float32) < threshold)).all()
    assert format_thresholds([206.25, 0.123456789], np.array([0, 0.123456789, 206, 206.5])) == [
        "206.25",
        "0.1234",
    ]
    assert format_thresholds(0.1234567, np.array([])) == ["0.1234567"]


@pytest.mark.parametrize("url", ["train?step=0.root&more=all-candidates", "derivation?at=9", "predict?row=1"])
def test_scenes_on_a_standardized_column_have_no_long_decimals(url):
    column = np.sort(np.random.default_rng(0).normal(size=40))
    assert not find_number_defects(RenderedScene(url, create_table("x", column)))


def test_inexact_float32_sum_is_not_shown_as_an_equality():
    assert "≈112,036,0" in RenderedScene("train?dataset=penguins_mass&step=0.root&level=3").get_text(
        "formula"
    )
    assert "≈" not in RenderedScene("train?dataset=six_rows&step=0.root&level=3").get_text("formula")


@pytest.mark.parametrize(
    ("answer", "text", "expected_verdict"),
    [
        (1234, "1,234", Verdict.CORRECT),
        (1.234, "1,234", Verdict.CORRECT),
        (-1234567.5, "−1,234,567.5", Verdict.CORRECT),
        (24.68, "1,234/50", Verdict.CORRECT),
        (125, "0,125", Verdict.INCORRECT),
        (1234, "1,500", Verdict.INCORRECT),
        (1234, "1,23,4", Verdict.UNGRADED),
    ],
)
def test_typed_answer_may_have_thousands_separators(answer, text, expected_verdict):
    assert grade_answer(Blank("gain", answer), text).verdict == expected_verdict


@pytest.mark.parametrize(
    ("markup", "expected_defect"),
    [
        ("gain 285714.", "ungrouped"),
        ("gain 285,714, or 285,700", "zero-padded"),
        ("x &lt; 0.1234567890123456", "too many digits"),
        ("<mn>1</mn><mo>&#x0002C;</mo><mn>200</mn>", "split at its separator"),
    ],
)
def test_scan_detects_each_defect(markup, expected_defect):
    [defect] = find_number_defects(SimpleNamespace(panels={"words": markup}))
    assert defect.startswith(expected_defect)
