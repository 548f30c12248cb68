"""A function's real source as HTML, with values beside its names."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from pygments.lexers import PythonLexer
from pygments.token import STANDARD_TYPES

from ..formatting.numbers import format_number
from .html import render_template

type LineValues = Mapping[tuple[int, str], str]  # by line index and variable name
RETURN_KEY = "return"  # the name under which a line's return value is stored
MAX_ARRAY_SIZE = 4  # larger arrays are not displayed


class FunctionSource(NamedTuple):
    location: str
    lines: list[str]
    body: range  # the lines after the docstring
    docstring: range
    names: dict[tuple[int, int], str]  # variables that can show a value, by their end line and column

    def find_line(self, text: str) -> int:
        """Return the index of the one body line that contains `text`. Raise `LookupError` otherwise."""
        matches = [index for index in self.body if text in self.lines[index]]
        if len(matches) != 1:
            raise LookupError(f"{text!r} occurs in {len(matches)} lines of {self.location}; expected 1.")
        return matches[0]

    def list_names(self, line: int) -> list[str]:
        return [name for (index, _), name in self.names.items() if index == line]


def _get_python_function(function: Callable) -> Any:
    return getattr(function, "py_func", function)


@cache
def parse_source(function: Callable) -> FunctionSource:
    text = textwrap.dedent(inspect.getsource(_get_python_function(function)))
    lines, definition = text.splitlines(), ast.parse(text).body[0]
    assert isinstance(definition, ast.FunctionDef)
    first_statement, names = definition.body[0], {}
    start = (first_statement.end_lineno or 0) if ast.get_docstring(definition) else first_statement.lineno - 1
    conditions = (node.test for node in ast.walk(definition) if isinstance(node, ast.If))
    condition_nodes = {node for test in conditions for node in ast.walk(test)}
    for node in ast.walk(definition):
        match node:
            case ast.arg(arg=name):
                end = node.col_offset + len(name)
            case (
                ast.Name(ctx=ast.Store())
                | ast.Attribute(value=ast.Name(id="node_params" | "self" | "params"))
            ):
                name, end = ast.unparse(node), node.end_col_offset or 0
            case ast.Name(id=name) if node in condition_nodes:
                end = node.end_col_offset or 0
            case _:
                continue
        names[node.lineno - 1, len(lines[node.lineno - 1].encode()[:end].decode())] = name  # ast counts bytes
    location = f"{function.__module__.replace('.', '/')}.py · {function.__qualname__}"
    return FunctionSource(
        location, lines, range(start, len(lines)), range(first_statement.lineno - 1, start), names
    )


@cache
def _tokenize_source(function: Callable) -> list[list[tuple[str, str]]]:
    """Return each line's tokens as (CSS class, text)."""
    lines: list[list[tuple[str, str]]] = [[]]
    for token_type, text in PythonLexer().get_tokens("\n".join(parse_source(function).lines)):
        for index, piece in enumerate(text.split("\n")):
            if index:
                lines.append([])
            lines[-1].append((STANDARD_TYPES[token_type], piece))
    return lines


def render_listing(
    function: Callable, values: LineValues, line_classes: Mapping[int, str], brief: bool = False
) -> Markup:
    """Render a function's source. `line_classes` maps line indices to "lit" or "idle".

    If `brief` is true, a multi-line docstring is omitted.
    """
    source = parse_source(function)

    def generate_tokens(line: int) -> Iterator[tuple[str, str, str]]:
        column = 0
        for token_type, text in _tokenize_source(function)[line]:
            column += len(text)
            if text:
                yield token_type, text, values.get((line, source.names.get((line, column), "")), "")

    lines = [
        (line_classes.get(index, ""), generate_tokens(index), values.get((index, RETURN_KEY), ""))
        for index in range(len(source.lines))
        if not (brief and len(source.docstring) > 1 and index in source.docstring)
    ]
    return render_template("rendering/listing.html", location=source.location, lines=lines)


def format_value(value: object) -> str:
    """Format a number, a boolean, or a short array or tuple of them. Return "" for anything else."""
    if isinstance(value, tuple) and type(value) is tuple:
        parts = list(map(format_value, value))
        return ", ".join(parts) if all(parts) else ""
    if (
        not isinstance(value, int | float | np.generic | np.ndarray)
        or not 0 < np.size(value) <= MAX_ARRAY_SIZE
    ):
        return ""
    array = np.ravel(value)
    text = " ".join(
        str(element) if array.dtype == bool else format_number(element, is_grouped=False)
        for element in array.tolist()
    )
    return text if len(array) == 1 else f"[{text}]"


def render_traced_call(function: Callable, *arguments: object) -> Markup:
    """Call `function`, and render its source with the traced values. The last executed line is highlighted."""
    source, code = parse_source(function), _get_python_function(function).__code__
    values: dict[tuple[int, str], str] = {}
    executed_lines: list[int] = []
    pending_lines = list(range(source.docstring.start))  # the lines whose names get their values next

    def trace_frame(frame: FrameType, event: str, result: object) -> Any:
        if frame.f_code is not code:
            return None
        for line in pending_lines:
            for name in source.list_names(line):
                owner, _, attribute = name.partition(".")
                value = frame.f_locals.get(owner)
                values[line, name] = format_value(getattr(value, attribute, None) if attribute else value)
        if event == "line":
            pending_lines[:] = [frame.f_lineno - code.co_firstlineno]
            executed_lines.extend(pending_lines)
        elif event == "return":
            values[executed_lines[-1], RETURN_KEY] = format_value(result)
        return trace_frame

    previous_tracer = sys.gettrace()
    sys.settrace(trace_frame)
    try:
        with np.errstate(all="ignore"):
            _get_python_function(function)(*arguments)
    finally:
        sys.settrace(previous_tracer)
    return render_listing(
        function,
        values,
        {index: "idle" for index in source.body if index not in executed_lines} | {executed_lines[-1]: "lit"},
    )
