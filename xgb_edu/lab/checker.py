"""The checker's entry points: a call in a notebook, the standalone script, and a worker of `xgb-edu check`."""

import argparse
import inspect
import io
import json
import os
import sys
from pathlib import Path
from typing import Any

from .execution import has_running_call
from .grading import grade_task
from .loading import Submission, load_submission
from .model_comparison import compare_model
from .report import Report
from .tasks import TASKS, TASKS_BY_NAME

DEFAULT_TIMEOUT_SECONDS = 5.0
DEFAULT_APP_URL = "http://localhost:8501"
STARTER_FILENAME = "my_xgboost.py"
REPORT_SUFFIX = ".report.html"
RESTART_EXIT_CODE = 75


def check_submission(
    submission: Submission,
    task_name: str | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    app_url: str = DEFAULT_APP_URL,
) -> Report:
    if task_name is not None and task_name not in TASKS_BY_NAME:
        raise ValueError(f"task must be one of {', '.join(TASKS_BY_NAME)}; got {task_name!r}.")
    report = Report(notes=submission.notes)
    for task in TASKS:  # The earlier results decide which functions the reference replaces.
        report.tasks[task.name] = grade_task(task, submission, report.tasks, timeout)
        if task.name == task_name:
            break
    if task_name in (None, "grow_tree", "train_booster"):
        report.model = compare_model(submission, report.tasks, timeout, app_url)
    if task_name:
        report.tasks = {task_name: report.tasks[task_name]}
    return report


def check(
    task: str | None = None,
    *,
    namespace: dict[str, Any] | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    app_url: str = DEFAULT_APP_URL,
) -> Report:
    """Check the function named `task`, or all of them, and return a report that a notebook displays.

    The functions are read from `namespace`, by default the caller's globals. Each has `timeout` seconds for
    all its cases. Links to the player start with `app_url`.
    """
    if namespace is None:
        namespace = inspect.stack(0)[1].frame.f_globals
    return check_submission(Submission(namespace), task, timeout, app_url)


def run_script() -> None:
    """Run `python checker.py [FILE]`."""
    parser = argparse.ArgumentParser(description="Check a solution of the XGBoost lab. This runs its code.")
    parser.add_argument("file", type=Path, nargs="?", default=Path(STARTER_FILENAME))
    path = parser.parse_args().file
    if not path.is_file():
        parser.error(f"there is no file called {str(path)!r}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    sys.path.append(str(path.resolve().parent))
    report = check_submission(load_submission(path, DEFAULT_TIMEOUT_SECONDS))
    print(report)
    if report.model:
        report_path = path.with_name(path.name + REPORT_SUFFIX)
        report_path.write_text(report.render_page(path.name), "utf-8")
        print(f"Both trees and their gains are drawn in {report_path}")
    sys.exit(0 if report.passed else 1)


def run_worker() -> None:
    """Read a job from standard input, and append one JSON line to its `event_path` after each stage."""
    job = json.load(sys.stdin)
    path, timeout, results = Path(job["path"]), job["timeout"], job["results"]
    with open(job["event_path"], "a", encoding="ascii") as event_file:

        def write_event(**event: object) -> None:
            print(json.dumps(event), file=event_file, flush=True)

        sys.path.append(str(path.parent))  # Last, so that no submission shadows a library.
        submission = load_submission(path, timeout)
        write_event(notes=submission.notes)
        for task in TASKS:
            if task.name not in results:
                results[task.name] = grade_task(task, submission, results, timeout)
                write_event(tasks=results)
                if results[task.name]["status"] == "timeout" and has_running_call():
                    os._exit(RESTART_EXIT_CODE)  # The thread would slow down the remaining tasks.
        write_event(model=compare_model(submission, results, timeout, job["app_url"]))
    os._exit(0)  # A normal exit would wait for the student's threads.
