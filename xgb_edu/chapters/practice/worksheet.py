"""A worksheet and its answer key, each a self-contained printable HTML file."""

from base64 import b64encode
from collections.abc import Callable, Collection, Iterable, Sequence
from random import Random
from typing import NamedTuple

from ...rendering.html import render_template
from ...scenes.assets import FONT_PATH
from .catalog import build_problem
from .markup import render_passage, render_problem
from .problem import Problem
from .tables import MAX_SEED, OPTIONAL_TITLES, TITLES_BY_KIND, ProblemId, get_supported_tasks


class WorksheetEntry(NamedTuple):
    title: str
    name: str  # The scene ID that opens the problem in the app.
    problem: Problem


class Worksheet(NamedTuple):
    title: str
    entries: Sequence[WorksheetEntry]
    student_name: str = ""  # If set, the entries' names are derived from a secret and are never printed.

    def format_heading(self, is_answer_key: bool) -> str:
        return f"{'Answer key' if is_answer_key else 'XGBoost by hand'}: {self.title}"


def build_entry(
    problem_id: ProblemId, get_problem: Callable[[ProblemId], Problem] = build_problem
) -> WorksheetEntry:
    return WorksheetEntry(TITLES_BY_KIND[problem_id.kind], str(problem_id), get_problem(problem_id))


def assign_tasks(
    kinds: Collection[str], tasks: Sequence[str], get_seeds: Callable[[str], Iterable[int]]
) -> list[ProblemId]:
    """Return a problem ID for each seed of each of `kinds`, in teaching order.

    The problems alternate between `tasks`. A kind that supports none of them, such as softmax, uses its own.
    """
    problem_ids: list[ProblemId] = []
    for kind in (kind for kind in TITLES_BY_KIND if kind in kinds):
        supported_tasks = [
            task for task in tasks if task in get_supported_tasks(kind)
        ] or get_supported_tasks(kind)
        for problem_seed in get_seeds(kind):
            problem_ids.append(
                ProblemId(kind, supported_tasks[len(problem_ids) % len(supported_tasks)], problem_seed)
            )
    return problem_ids


def select_problem_ids(
    seed: int, kinds: Collection[str], tasks: Sequence[str], count_per_kind: int
) -> list[ProblemId]:
    """Return the problem IDs of the worksheet with the public `seed`."""

    def sample_seeds(kind: str) -> list[int]:
        seeds = Random(f"{seed} {kind}").sample(range(1, MAX_SEED + 1), count_per_kind)
        if kind in OPTIONAL_TITLES:  # Consecutive seeds differ in their loss or in the changed setting.
            return [(seeds[0] + offset) % MAX_SEED + 1 for offset in range(count_per_kind)]
        return seeds

    return assign_tasks(kinds, tasks, sample_seeds)


def render_worksheet_html(worksheets: Sequence[Worksheet], is_answer_key: bool) -> str:
    """Return one document in which each of `worksheets` starts on a new page."""
    return render_template(
        "chapters/practice/sheet.html",
        worksheets=worksheets,
        is_answer_key=is_answer_key,
        render_passage=render_passage,
        render_problem=render_problem,
        font=b64encode(FONT_PATH.read_bytes()).decode(),
    )
