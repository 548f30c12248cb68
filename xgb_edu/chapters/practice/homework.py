"""A different worksheet for each student, derived from the teacher's secret, and the CSV file of answers."""

import csv
import hashlib
import hmac
import io
import json
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from ...data.name_matching import normalize_column_name
from ...rendering.tables import escape_formula
from .grading import Blank
from .tables import MAX_SEED, ProblemId
from .worksheet import Worksheet, assign_tasks, build_entry

MAX_FILE_STEM_LENGTH = 40


@dataclass(frozen=True)
class Assignment:
    secret: bytes = field(repr=False)
    title: str
    kinds: Collection[str]
    tasks: Sequence[str]
    count_per_kind: int

    def _compute_digest(self, *parts: object) -> bytes:
        """Return a keyed hash of the title and `parts`. Issued worksheets depend on it, so it must not change."""
        message = json.dumps([normalize_column_name(self.title), *parts])
        return hmac.digest(self.secret, message.encode(), "sha256")

    @property
    def fingerprint(self) -> str:
        """A value that differs between assignments with different problems, and does not reveal the secret."""
        return self._compute_digest(sorted(set(self.kinds)), self.tasks, self.count_per_kind).hex()[:16]

    def select_problem_ids(self, student_name: str) -> list[ProblemId]:
        """Return IDs with 256-bit seeds, which are too many to search and which the app does not accept."""

        def derive_seeds(kind: str) -> range:
            digest = self._compute_digest(normalize_column_name(student_name), kind)
            first_seed = MAX_SEED + 1 + int.from_bytes(digest)
            return range(first_seed, first_seed + self.count_per_kind)

        return assign_tasks(self.kinds, self.tasks, derive_seeds)

    def build_worksheet(self, student_name: str) -> Worksheet:
        entries = [build_entry(problem_id) for problem_id in self.select_problem_ids(student_name)]
        return Worksheet(self.title, entries, student_name)


def build_file_stem(student_name: str) -> str:
    """Return the name's letters and digits, and a hash that keeps similar and reserved names distinct."""
    words = "".join(
        character if unicodedata.category(character)[0] in "LMN" else " " for character in student_name
    )
    suffix = hashlib.sha256(normalize_column_name(student_name).encode()).hexdigest()[:8]
    return "-".join([*words[:MAX_FILE_STEM_LENGTH].split(), suffix])


def _escape_cell(cell: str | float | None) -> str | float | None:
    return escape_formula(cell) if isinstance(cell, str) else cell


def _format_answer_cells(blank: Blank) -> tuple[str | float, float | None]:
    if isinstance(blank.answer, str):
        return blank.answer_text, None
    return round(float(blank.answer), 4), round(float(blank.compute_tolerance(blank.answer)), 4)


def format_answers_csv(worksheets: Iterable[Worksheet]) -> str:
    """Return one row for each answer. The byte order mark makes Excel read the file as UTF-8."""
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_STRINGS, lineterminator="\n")
    writer.writerow(["student", "problem", "title", "quantity", "answer", "tolerance"])
    for worksheet in worksheets:
        for number, entry in enumerate(worksheet.entries, start=1):
            for blank in entry.problem.blanks:
                cells = (
                    worksheet.student_name,
                    number,
                    entry.title,
                    blank.label,
                    *_format_answer_cells(blank),
                )
                writer.writerow(map(_escape_cell, cells))
    return f"\ufeff{output.getvalue()}"
