"""The files that a student receives: the starter script, the notebook and the standalone checker."""

import inspect
import json
import textwrap
from collections.abc import Callable
from typing import Any

from . import reference
from .bundle import render_loader
from .checker import STARTER_FILENAME
from .loading import CHECKER_CELL_TAG
from .tasks import TASKS, Task

NOTEBOOK_FILENAME, CHECKER_FILENAME = "my_xgboost.ipynb", "checker.py"
_INTRODUCTION = (
    "Write the functions in order; later ones may call earlier ones. The lab page of the xgb_edu course gives\n"
    "each formula with a worked example. Equation numbers are those of Chen and Guestrin (2016).\n\n"
    + (inspect.getdoc(reference) or "").partition("\n\n")[2]
)


def _format_heading(task: Task) -> str:
    return f"Task {TASKS.index(task) + 1}: {task.title}{' (optional)' if task.is_optional else ''}"


def _render_stub(task: Task) -> str:
    docstring = inspect.getdoc(task.solution) or ""
    body = f'"""{docstring}{"\n" if "\n" in docstring else ""}"""\nraise NotImplementedError'
    return f"def {task.signature}:\n{textwrap.indent(body, '    ')}"


def render_starter() -> str:
    header = (
        f'"""Build your own XGBoost.\n\n{_INTRODUCTION}\n\nCheck your work at any time, with either command:\n\n'
        f'    xgb-edu check {STARTER_FILENAME}\n    python {CHECKER_FILENAME} {STARTER_FILENAME}\n"""\n\n'
        "import numpy as np"
    )
    return (
        "\n\n\n".join([header, *(f"# {_format_heading(task)}\n{_render_stub(task)}" for task in TASKS)])
        + "\n"
    )


def render_checker() -> str:
    return (
        '"""The checker of the XGBoost lab. It needs Python 3.10 or later, and NumPy.\n\n'
        f"In a terminal:  python {CHECKER_FILENAME} {STARTER_FILENAME}\n"
        'In a notebook:  from checker import check; check()\n"""\n\n\n'
        f"{render_loader()}\n_checker = _load_checker()\ncheck = _checker.check\n\n"
        'if __name__ == "__main__":\n    _checker.run_script()\n'
    )


def _create_code_cell(source: str, **metadata: object) -> dict[str, Any]:
    return {
        "cell_type": "code",
        "source": source,
        "metadata": metadata,
        "execution_count": None,
        "outputs": [],
    }


def _create_text_cell(source: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "source": source, "metadata": {}}


def render_notebook() -> str:
    """Return a notebook that holds the checker in a collapsed cell, so that it needs no other file."""
    cells = [
        _create_text_cell(
            f"# Build your own XGBoost\n\n{_INTRODUCTION}\n\n"
            "Run the next two cells first. The collapsed one defines `check`, and needs only NumPy."
        ),
        _create_code_cell(
            f"# @title The checker\n{render_loader()}\ncheck = _load_checker().check",
            tags=[CHECKER_CELL_TAG],
            jupyter={"source_hidden": True},
            cellView="form",
        ),
        _create_code_cell("import numpy as np"),
    ]
    for task in TASKS:
        cells += [
            _create_text_cell(f"## {_format_heading(task)}"),
            _create_code_cell(f'{_render_stub(task)}\n\n\ncheck("{task.name}")'),
        ]
    cells += [_create_text_cell("## All tasks, and the whole model"), _create_code_cell("check()")]
    notebook = {
        "cells": [{"id": f"cell-{index}", **cell} for index, cell in enumerate(cells)],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1) + "\n"


FILE_RENDERERS: dict[str, Callable[[], str]] = {
    STARTER_FILENAME: render_starter,
    NOTEBOOK_FILENAME: render_notebook,
    CHECKER_FILENAME: render_checker,
}
