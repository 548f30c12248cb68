"""Load a student's script or notebook one statement at a time, so that an error affects only its own function."""

import __future__

import ast
import inspect
import json
import linecache
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from .execution import call_with_timeout
from .tasks import TASKS_BY_NAME
from .values import shorten_text

CHECKER_CELL_TAG = "checker"
IMPORT_TIMEOUT_SECONDS = 30.0  # A first import of a large library can be slow.
_STATEMENT_START_PATTERN = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_CHECKER_USE_PATTERN = re.compile(r"(from|import) checker\b|(checker\.)?check\(")


@dataclass
class Submission:
    namespace: dict[str, Any]
    definition_errors: dict[str, str] = field(default_factory=dict)  # By function name.
    notes: list[str] = field(default_factory=list)  # Errors in other statements.

    @property
    def namespaces(self) -> list[dict]:
        """The globals of the student's functions, which may have been imported from other modules."""
        functions = [self.namespace.get(name) for name in TASKS_BY_NAME]
        function_globals = [function.__globals__ for function in functions if inspect.isfunction(function)]
        return list({id(namespace): namespace for namespace in (self.namespace, *function_globals)}.values())

    def record_error(self, statement_source: str, message: str) -> None:
        match = re.match(r"def\s+(\w+)", statement_source)
        if match and match[1] in TASKS_BY_NAME:
            self.definition_errors[match[1]] = message
            self.namespace.pop(match[1], None)
        else:
            self.notes.append(message)


def _read_sources(path: Path) -> dict[str, str]:
    """Return the code of a script, or of each cell of a notebook, by the filename to compile it with."""
    data = path.read_bytes()
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    if path.suffix.lower() != ".ipynb":
        return {str(path): text}
    return {
        f"<cell {number}>": "".join(cell["source"])
        for number, cell in enumerate(json.loads(text)["cells"], 1)
        if cell["cell_type"] == "code" and CHECKER_CELL_TAG not in cell.get("metadata", {}).get("tags", ())
    }


def _parse_lines(lines: list[str], start: int, stop: int, filename: str) -> list[ast.stmt] | Exception:
    try:
        return ast.parse("\n" * start + "".join(lines[start:stop]), filename).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return error


def _describe_syntax_error(error: Exception, lines: list[str], filename: str) -> str:
    line_number = min(getattr(error, "lineno", None) or 1, len(lines))
    cell = f" of {filename[1:-1]}" if filename.startswith("<cell ") else ""
    description = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
    return shorten_text(f"{description} at line {line_number}{cell}: {lines[line_number - 1].strip()}")


def _generate_statements(submission: Submission, lines: list[str], filename: str) -> Iterator[ast.stmt]:
    """Yield the top-level statements that parse, and record a syntax error for each other one."""
    statements = _parse_lines(lines, 0, len(lines), filename)
    if isinstance(statements, list):
        yield from statements
        return
    starts = [index for index, line in enumerate(lines) if index and _STATEMENT_START_PATTERN.match(line)]
    start = 0
    while start < len(lines):
        stops = [index for index in (*starts, len(lines)) if index > start]
        # An unindented line can be inside a string or brackets, so longer blocks are tried too.
        blocks = ((stop, _parse_lines(lines, start, stop, filename)) for stop in stops[:40])
        first_block = next(blocks)
        valid_blocks = (block for block in blocks if isinstance(block[1], list))
        stop, statements = (
            first_block if isinstance(first_block[1], list) else next(valid_blocks, first_block)
        )
        if isinstance(statements, list):
            yield from statements
        elif not lines[start].startswith(("%", "!")):  # These are IPython commands.
            submission.record_error(lines[start], _describe_syntax_error(statements, lines, filename))
        start = stop


def _run_source(submission: Submission, source: str, filename: str, timeout: float) -> None:
    lines = [f"{line}\n" for line in re.split(r"\r\n?|\n", source)]
    linecache.cache[filename] = (len(source), None, lines, filename)
    for statement in _generate_statements(submission, lines, filename):
        first_line = lines[statement.lineno - 1]
        if _CHECKER_USE_PATTERN.match(first_line):
            continue
        try:
            # A statement is compiled alone, so it would not see the file's own `from __future__` import.
            code = compile(
                ast.Module([statement], []), filename, "exec", __future__.annotations.compiler_flag
            )
        except SyntaxError as error:
            submission.record_error(first_line, _describe_syntax_error(error, lines, filename))
            continue
        has_import = any(isinstance(node, (ast.Import, ast.ImportFrom)) for node in ast.walk(statement))
        outcome = call_with_timeout(
            partial(exec, code, submission.namespace),
            max(timeout, IMPORT_TIMEOUT_SECONDS) if has_import else timeout,
            [submission.namespace],
        )
        if outcome.error is not None:
            submission.record_error(first_line, f"A top-level statement {outcome.describe_error()}")
        elif isinstance(statement, ast.FunctionDef):
            submission.definition_errors.pop(statement.name, None)


def load_submission(path: Path, timeout: float) -> Submission:
    """Run the file at `path` as a module, with `timeout` seconds for each top-level statement."""
    module = sys.modules["submission"] = ModuleType("submission")  # dataclasses looks the module up.
    module.__file__ = str(path)
    submission = Submission(vars(module))
    try:
        sources = _read_sources(path)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        submission.notes.append(f"The file cannot be read as a script or notebook: {error}")
        return submission
    for filename, source in sources.items():
        _run_source(submission, source, filename, timeout)
    return submission
