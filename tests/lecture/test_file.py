"""The lecture file format. format-1.md represents users' files: never edit it, and add one for each new version."""

import re
from dataclasses import replace
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from xgb_edu.course import COURSE
from xgb_edu.data import builtin
from xgb_edu.data.dataset import UPLOAD_KEY, ModelFile
from xgb_edu.formatting.notation import SYMBOLS, use_notation
from xgb_edu.lecture.draft import BUILTIN_LECTURES, from_draft, render_slides, to_draft
from xgb_edu.lecture.file_format import Lecture, Slide, format_lecture, parse_lecture
from xgb_edu.lecture.markdown import render_heading, render_markdown
from xgb_edu.scenes.client import ClientContext, get_upload_id
from xgb_edu.scenes.frame import create_context, render_frame

SAMPLE = Path(__file__).with_name("format-1.md").read_text("utf-8")


@pytest.mark.parametrize("text", [SAMPLE, "\ufeff" + SAMPLE.replace("\n", "\r\n")], ids=["unix", "windows"])
def test_format_1_sample_parses(text):
    lecture = parse_lecture(text)
    plain_slide, range_slide, upload_slide = lecture.slides
    assert (lecture.title, lecture.warnings) == ("Format 1", ())
    assert (
        plain_slide.text.endswith("\n## This is no new slide")
        and plain_slide.notes == "Say hello.\n\nThen wait."
    )
    assert range_slide == Slide(
        "One tree", "train?dataset=six_rows&step=0.gradients", "0.L", notes="Check the gain."
    )
    table = lecture.tables[upload_slide.table_id]
    np.testing.assert_array_equal(table.X, [[30.5, 0], [np.nan, 1], [70, 2], [90, 1]])
    assert table.weights.tolist() == [5, 6, 5, 7] and table.classes == ("no", "yes")
    frame = render_frame(
        create_context(
            COURSE, upload_slide.page, upload_slide.query, ClientContext("sample", lecture.tables.get)
        ),
        COURSE,
    )
    assert frame["address"] == "0.root" and "größe" in frame["panels"]["sentence"]


def test_text_resembling_syntax_round_trips():
    text = "## a\n> b\n\\> c\n[Show](start?)\n```table x\n# d"
    lecture = Lecture("T", (Slide("", text=text, notes=text), Slide("S", "start?at=line", notes=text)))
    assert parse_lecture(format_lecture(from_draft(to_draft(lecture)))) == lecture


@pytest.mark.parametrize("as_codes", [False, True])
def test_table_round_trips_and_model_is_rejected(as_codes):
    table = replace(builtin.load("penguins_mass"), key=UPLOAD_KEY).encode_categories(as_codes)
    table_id = get_upload_id(table)
    lecture = Lecture("T", (Slide("S", f"train?dataset=upload&table={table_id}"),), {table_id: table})
    parsed_table = parse_lecture(format_lecture(lecture)).tables[table_id]
    assert (parsed_table.features, parsed_table.settings) == (table.features, table.settings)
    with pytest.raises(ValueError, match="opened XGBoost model"):
        format_lecture(
            replace(lecture, tables={table_id: replace(table, model=ModelFile("model.json", b""))})
        )


@pytest.mark.parametrize(
    ("valid_text", "invalid_text", "expected_warning"),
    [
        ("8501/train", "8501/trian", "Line 13 "),
        ("8501/train?", "8501/start?at=nowhere&", "Line 13 "),
        ("step=0.L)", "step=0.L", "Line 14 "),
        ("70,2,1,5", "70,2,9,5", "line 24 "),
        ("70,2,1,5", "70,3,1,5", "line 24 "),
        ("70,2,1,5", "70,2,1", "line 24 "),
        ('"features"', '"faetures"', "Line 20 "),
    ],
)
def test_invalid_line_is_reported_and_preserved(valid_text, invalid_text, expected_warning):
    lecture = parse_lecture(SAMPLE.replace(valid_text, invalid_text))
    assert expected_warning in lecture.warnings[0] and len(lecture.slides) == 3
    saved_text = format_lecture(from_draft(to_draft(lecture)))
    assert invalid_text in saved_text and len(parse_lecture(saved_text).warnings) == len(lecture.warnings)
    assert format_lecture(parse_lecture(saved_text)) == saved_text
    assert parse_lecture(saved_text.replace(invalid_text, valid_text)).slides == parse_lecture(SAMPLE).slides


@pytest.mark.parametrize(
    "invalid_text", ["trian?dataset=upload&table=mine", "train?dataset=upload&table=mien"]
)
@pytest.mark.parametrize("extra_slide", ["", "## Also\n[Show](predict?dataset=upload&table=mine)"])
def test_table_is_preserved_when_its_link_is_invalid(invalid_text, extra_slide):
    lecture = parse_lecture(SAMPLE.replace("train?dataset=upload&table=mine", invalid_text) + extra_slide)
    saved_text = format_lecture(from_draft(to_draft(lecture)))
    (table_id,) = re.findall(r"```table (\w+)", saved_text)
    corrected_lecture = parse_lecture(saved_text.replace("trian", "train").replace("mien", table_id))
    assert not corrected_lecture.warnings and corrected_lecture.tables[
        corrected_lecture.slides[2].table_id
    ].weights.tolist() == [5, 6, 5, 7]


def test_missing_header_and_newer_version_are_rejected():
    with pytest.raises(ValueError, match="not a lecture"):
        parse_lecture("a,b\n1,2")
    with pytest.raises(ValueError, match="Upgrade"):
        parse_lecture(SAMPLE.replace("lecture 1", "lecture 2"))


def test_markdown_output_is_sanitized():
    tags_and_attributes = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags_and_attributes.update([tag, *dict(attributes)])
    notes = r"<script>1</script> [b](javascript:1) $\text{<img src=a>}$ $\href{a}{b}$ $\style{color:red}{b}$ $\frac{a}{b}$ $a^$"
    parser.feed(render_markdown(notes) + render_heading(notes))
    assert "mfrac" in tags_and_attributes and not tags_and_attributes & {
        "script",
        "img",
        "href",
        "style",
        "src",
    }
    assert "<img" not in render_markdown("![a](a.png)")


@pytest.mark.parametrize(
    "latex",
    [
        r"\begin{aligned} g &= a \\ h &= b \end{aligned}",
        "\n\\begin{aligned}\ng &= a \\\\\nh &= b\n\\end{aligned}\n",
        r"\begin{gather*} g = a \\ h = b \end{gather*}",
        r"g &= a \\ h &= b",
        r"g = a \\ h = b",
    ],
)
@pytest.mark.parametrize("prefix", ["", "So:\n"])
def test_multiline_math_renders_as_rows(prefix, latex):
    html = render_markdown(f"{prefix}$${latex}$$")
    assert html.count("<mtr>") == 2 and "&" not in html and "$" not in html


@pytest.mark.parametrize("notation", ["default", "paper"])
@pytest.mark.parametrize("name", SYMBOLS)
def test_symbol_macro_follows_notation_and_is_documented(name, notation):
    macro = "\\" + name.replace("_", "")
    with use_notation(notation):
        assert render_markdown(f"${macro}$") == render_markdown(
            f"${{{getattr(SYMBOLS[name], notation).latex}}}$"
        )
    assert f"`{macro}`" in (Path(__file__).parents[2] / "docs/teaching.md").read_text("utf-8")


def test_text_without_macros_is_the_same_in_both_notations():
    lecture = Lecture("T", (Slide("$T^*$", text=r"$T_j \\round \gains$ and \weight"),))
    assert render_slides(lecture, "paper") == render_slides(lecture, "default")


def test_heading_renders_math_but_not_emphasis():
    assert "<mi>λ</mi>" in render_heading(r"Maths of $\lambda$")
    assert render_heading("*T* costs $5 or $6") == "*T* costs $5 or $6"


@pytest.mark.parametrize(("name", "minutes"), [("beginners", 50), ("derivation", 90)])
def test_builtin_lecture_parses_and_has_contiguous_timings(name, minutes):
    lecture = parse_lecture(BUILTIN_LECTURES[name])
    assert not lecture.warnings and f"–{minutes}.**" in lecture.slides[-1].notes
    time_ranges = [re.findall(r"\d+", slide.notes)[:2] for slide in lecture.slides]
    assert all(end == next_start for (_, end), (next_start, _) in pairwise(time_ranges))


def test_invalid_url_is_reported_and_other_slides_parse():
    lecture = parse_lecture("<!-- xgb-edu lecture 1 -->\n## One\n[Show](http://[x/train)\n## Two\n")
    assert len(lecture.slides) == 2
    assert "not a valid URL" in lecture.warnings[0]
