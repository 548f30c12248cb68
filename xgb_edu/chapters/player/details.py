"""The collapsible sections under a step: full tables, the engine's source, and the greedy comparison."""

from collections.abc import Callable
from functools import partial

from ...analysis import Lesson
from ...analysis.timeline import Step
from ...formatting.names import format_node_name
from ...formatting.numbers import round_significant
from ...rendering import selection, tables
from ...rendering.html import render_template
from ...rendering.listing import render_listing
from ...scenes import SceneContext
from ...scenes.scene import Link, Sections
from .comparison import render_comparison
from .kinds import get_kind_module

PAGE_ROW_COUNT, PAGE_COLUMN_COUNT = 100, 40
MAX_FILE_NAME_LENGTH = 40  # the key of a hand-drawn dataset encodes all its points
MAX_CANDIDATE_COUNT = 100_000  # on screen

# Takes a lesson and a progress callback, and returns HTML. It is passed in, as a replay renders this chapter.
type ReplayRenderer = Callable[[Lesson, Callable[[int], object]], str]


def build_sections(
    context: SceneContext,
    lesson: Lesson,
    step: Step,
    hide_answers: bool,
    render_replay: ReplayRenderer | None,
) -> Sections:
    sections: dict[str, Callable[[], str]] = {}
    if not hide_answers:
        sections["All rows"] = partial(_render_row_section, context, lesson, step)
        sections["All candidates"] = partial(_render_candidate_section, context, lesson, step)
    sections["Engine source"] = lambda: "".join(
        render_listing(function, {}, {})
        for function in get_kind_module(step).list_source_functions(lesson.run)
    )
    if lesson.run.forced and not context.is_standalone:
        sections["Compare with greedy"] = lambda: render_comparison(
            context, lesson, context.train_variant(), step
        )
    if render_replay and not (context.is_standalone or context.is_static):
        sections["Save as one file"] = partial(_render_replay_section, context, lesson, render_replay)
    return sections


def _render_replay_section(context: SceneContext, lesson: Lesson, render_replay: ReplayRenderer) -> str:
    def build_file() -> str:
        return render_replay(
            lesson,
            lambda step_count: context.report_progress(
                f"Rendering step {step_count:,} of {len(lesson.timeline.steps):,}"
            ),
        )

    note = (
        "A replay is one HTML file that contains this player and the data that it shows. "
        "It opens from disk or from any web host."
    )
    download = context.add_download(
        "Download the replay", f"{lesson.dataset.key[:MAX_FILE_NAME_LENGTH]}.html", build_file
    )
    return render_template("chapters/player/paged.html", note=note, links=[download], table="")


def _render_row_section(context: SceneContext, lesson: Lesson, step: Step) -> str:
    table = tables.build_row_table(lesson, step)
    download = context.add_download(
        "Download CSV", f"rows-{step.address}.csv", lambda: tables.generate_csv_chunks([table])
    )
    computed_column_count = (
        len(table) - lesson.run.n_features
    )  # the last digits of these columns are float32 rounding error
    visible_columns = [
        (
            tables.get_column_label(name) if index < computed_column_count else name,
            round_significant(values, 7)
            if index < computed_column_count and values.dtype.kind == "f"
            else values,
        )
        for index, (name, values) in enumerate(table[:PAGE_COLUMN_COUNT])
    ]
    render_rows = partial(tables.render_table_rows, visible_columns)
    return _render_paged_table(
        context,
        render_rows,
        len(lesson.run.train.y),
        f"{lesson.row_noun}s",
        len(table) <= PAGE_COLUMN_COUNT,
        download,
    )


def _render_candidate_section(context: SceneContext, lesson: Lesson, step: Step) -> str:
    features = selection.list_searched_features(lesson, step)
    if not any(len(lesson.run.sweep(step.tree, step.path, feature)) for feature in features[:20]):
        return "<p>No candidate splits are evaluated at this step. Go to a step that splits a node to see its candidates.</p>"
    best_features = features[
        : max(1, MAX_CANDIDATE_COUNT // max(1, lesson.run.node(step.tree, step.path).n_rows))
    ]
    table = tables.build_candidate_table(lesson, step.tree, step.path, best_features)
    feature_tables = (
        tables.build_candidate_table(lesson, step.tree, step.path, [feature]) for feature in features
    )
    download = context.add_download(
        "Download CSV", f"candidates-{step.address}.csv", lambda: tables.generate_csv_chunks(feature_tables)
    )
    noun = f"candidates at {format_node_name(step.path)}, best feature first"
    return _render_paged_table(
        context,
        partial(tables.render_candidates, lesson, table),
        len(table[0][1]),
        noun,
        best_features == features,
        download,
    )


def _render_paged_table(
    context: SceneContext,
    render_rows: Callable[[range], str],
    n_rows: int,
    noun: str,
    has_all_features: bool,
    download: Link,
) -> str:
    page_count = -(-n_rows // PAGE_ROW_COUNT)
    raw_page = context.get_raw_value("page")
    page = max(1, min(int(raw_page), page_count)) if raw_page.isdecimal() else 1
    visible_rows = range(n_rows)[(page - 1) * PAGE_ROW_COUNT : page * PAGE_ROW_COUNT]
    note = f"{visible_rows.start + 1:,} to {visible_rows.stop:,} of {n_rows:,} {noun}."
    if not has_all_features:
        note += " Only the download has every feature."
    page_links = [
        context.link_to_values(label, page=target_page)
        for label, target_page in (("‹ Previous", page - 1), ("Next ›", page + 1))
        if 1 <= target_page <= page_count
    ]
    links = [] if context.is_standalone or context.is_static else [*page_links, download]
    return render_template(
        "chapters/player/paged.html", note=note, links=links, table=render_rows(visible_rows)
    )
