"""The list of tasks, and the assignment's files."""

import base64

from ...lab.assignment import CHECKER_FILENAME, FILE_RENDERERS, NOTEBOOK_FILENAME
from ...lab.checker import STARTER_FILENAME
from ...lab.tasks import TASKS
from ...rendering.html import render_html_table, render_template
from ...scenes import Panels, SceneContext

FILE_DESCRIPTIONS = {
    STARTER_FILENAME: "The script, with an empty function for each task.",
    NOTEBOOK_FILENAME: "The same tasks as a notebook, with the checker built in. It also runs on hosted notebooks.",
    CHECKER_FILENAME: "The checker for the script. It needs only NumPy.",
}


def _build_file_url(context: SceneContext, name: str) -> str:
    if context.is_static:  # A static site has no server to ask for a file.
        return f"data:application/octet-stream;base64,{base64.b64encode(FILE_RENDERERS[name]().encode()).decode()}"
    return context.add_download(name, name, FILE_RENDERERS[name]).navigation


def draw_overview(context: SceneContext) -> Panels:
    files = [
        {"name": name, "description": description, "url": _build_file_url(context, name)}
        for name, description in FILE_DESCRIPTIONS.items()
    ]
    rows = [
        (number, render_template("chapters/lab/task_link.html", task=task))
        for number, task in enumerate(TASKS, 1)
    ]
    return Panels(
        [
            render_template(
                "chapters/lab/overview.html",
                files=files,
                is_static=context.is_static,
                starter=STARTER_FILENAME,
                checker=CHECKER_FILENAME,
            ),
            render_html_table(("Task", "Subject"), rows, text_columns=(1,)),
        ],
        intro=f"In this lab you write {sum(not task.is_optional for task in TASKS)} small functions in Python and "
        "NumPy. The checker tests each function on its own. When one is wrong, the checker shows the smallest "
        "input on which it fails and, if it recognizes the mistake, names it.",
        conclusion="The finished program has about 100 lines, and makes the same predictions as XGBoost.",
        note="Your code runs only on your own computer or notebook. This page never receives it.",
    )
