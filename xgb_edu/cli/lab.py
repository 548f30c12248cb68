"""The commands `lab`, which writes the assignment, and `check`, which grades solutions."""

import argparse
import glob
import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.errors import InputError
lazy from ..lab.assignment import FILE_RENDERERS
lazy from ..lab.checker import DEFAULT_APP_URL, DEFAULT_TIMEOUT_SECONDS, REPORT_SUFFIX, STARTER_FILENAME
lazy from ..lab.processes import check_files
lazy from ..lab.report import Report, remove_control_characters
lazy from ..rendering.tables import generate_csv_chunks
lazy from ..scenes.output import check_output_paths, write_files

FAILED_EXIT_CODE, ERROR_EXIT_CODE = 1, 2
MAX_TIMEOUT_SECONDS = 3600
WARNING = "This runs the code in each file with your permissions. It is not a sandbox."


def _run_lab(arguments: argparse.Namespace) -> None:
    contents = {arguments.output / name: render_file() for name, render_file in FILE_RENDERERS.items()}
    for path in contents:
        if os.path.lexists(path):
            raise InputError(f"{path} exists, and may hold your work. Choose another --output directory.")
    write_files(contents)
    print(f"Wrote {', '.join(FILE_RENDERERS)} in {arguments.output}.")
    print(
        f"Fill in the script or the notebook. To check: xgb-edu check {arguments.output / STARTER_FILENAME}"
    )


def _expand_patterns(patterns: Sequence[str]) -> list[Path]:
    """Return the files that `patterns` name, without duplicates. Windows shells do not expand wildcards."""
    paths: list[Path] = []
    for pattern in patterns:
        if os.path.isdir(pattern):
            raise InputError(f"{pattern} is a directory. Name its files, as in {Path(pattern, '*.py')}")
        names = [pattern] if os.path.isfile(pattern) else sorted(glob.glob(pattern, recursive=True))
        if not (matches := [Path(name) for name in names if os.path.isfile(name)]):
            raise InputError(f"No file matches {pattern!r}.")
        paths += matches
    return list(dict.fromkeys(paths))


def _format_grades(reports: Mapping[Path, Report]) -> str:
    rows = [
        {
            "file": remove_control_characters(str(path)),
            "required_passed": report.count_tasks()[0],
            "optional_passed": report.count_tasks(is_optional=True)[0],
            **{name: int(result["passed"]) for name, result in report.tasks.items()},
            **{
                f"{name}_message": "" if result["passed"] else remove_control_characters(result["message"])
                for name, result in report.tasks.items()
            },
            "notes": remove_control_characters("\n".join(report.notes)),
        }
        for path, report in reports.items()
    ]
    columns = [(name, np.array([row[name] for row in rows])) for name in rows[0]]
    # `write_files` translates each "\n" to the platform's line ending.
    return b"".join(generate_csv_chunks([columns])).decode().replace("\r\n", "\n")


def _plan_report_paths(paths: Sequence[Path], output_directory: Path) -> dict[Path, Path]:
    """Mirror the directories of `paths`, since every student's file may have the same name."""
    root = os.path.commonpath([os.path.dirname(os.path.abspath(path)) for path in paths])
    return {path: output_directory / (os.path.relpath(path, root) + REPORT_SUFFIX) for path in paths}


def _format_json(reports: Mapping[Path, Report]) -> str:
    results = {str(path): report.to_dict() for path, report in reports.items()}
    return json.dumps({"files": results} if len(results) > 1 else next(iter(results.values())), indent=2)


def _grade_files(arguments: argparse.Namespace) -> bool:
    """Check the files and write the outputs. Return whether every file passed."""
    paths = _expand_patterns(arguments.files)
    if arguments.csv and arguments.csv.suffix.lower() != ".csv":  # A typo must not overwrite a submission.
        raise InputError(f"--csv must end in .csv; got {arguments.csv.name!r}.")
    report_paths = _plan_report_paths(paths, arguments.reports) if arguments.reports else {}
    if output_paths := [*filter(None, [arguments.csv]), *report_paths.values()]:
        check_output_paths(output_paths, paths)
    print(f"note: {WARNING}", file=sys.stderr)
    timeout, app_url = arguments.timeout or DEFAULT_TIMEOUT_SECONDS, arguments.app_url or DEFAULT_APP_URL
    reports = {}
    for path, report in zip(paths, check_files(paths, timeout, app_url), strict=True):
        reports[path] = report
        if not arguments.json:
            summary = f"{remove_control_characters(str(path))}: {report.format_summary()}"
            print(summary if len(paths) > 1 else report, flush=True)
    if arguments.json:
        print(_format_json(reports))
    elif len(paths) == 1 and report.model and not report_paths:
        report_paths = _plan_report_paths(paths, path.parent)
    contents = {output: reports[path].render_page(path.name) for path, output in report_paths.items()}
    if arguments.csv:
        contents[arguments.csv] = _format_grades(reports)
    if contents:
        write_files(contents, paths)
    if arguments.csv:
        print(f"Wrote {arguments.csv}", file=sys.stderr)
    if arguments.reports:
        print(f"Wrote a report for each file in {arguments.reports}", file=sys.stderr)
    elif report_paths:
        print(f"Both trees and their gains are drawn in {report_paths[path]}")
    return all(report.passed for report in reports.values())


def _run_check(arguments: argparse.Namespace) -> None:
    try:
        has_passed = _grade_files(arguments)
    except InputError as error:
        print(f"xgb-edu: {error}", file=sys.stderr)
        sys.exit(ERROR_EXIT_CODE)
    if not has_passed:
        sys.exit(FAILED_EXIT_CODE)


def _parse_timeout(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= MAX_TIMEOUT_SECONDS:
        raise argparse.ArgumentTypeError(f"must be above 0 and at most {MAX_TIMEOUT_SECONDS}; got {text!r}")
    return float(text)


def add_lab_commands(subparsers: Any) -> None:
    lab_parser = subparsers.add_parser("lab", help="write the assignment: build your own XGBoost")
    lab_parser.add_argument(
        "-o", "--output", metavar="DIRECTORY", type=Path, required=True, help="no file in it is overwritten"
    )
    lab_parser.set_defaults(run_command=_run_lab)

    check_parser = subparsers.add_parser(
        "check",
        help="run and grade solutions of the lab",
        description=f"Grade solutions of the lab, each in its own process. {WARNING}",
        epilog="The exit status is 0 if every required task passes, 1 if one does not, and 2 for invalid arguments.",
    )
    add_argument = check_parser.add_argument
    add_argument("files", metavar="FILE", nargs="+", help="a script, a notebook, or a pattern such as *.py")
    add_argument("--json", action="store_true", help="print JSON in place of text")
    add_argument("--csv", metavar="PATH", type=Path, help="write one row of grades for each file")
    add_argument("--reports", metavar="DIRECTORY", type=Path, help="write an HTML report for each file")
    add_argument("--timeout", metavar="SECONDS", type=_parse_timeout, help="for each task; default: 5")
    add_argument("--app-url", metavar="URL", help="where links to the player lead; default: this computer")
    check_parser.set_defaults(run_command=_run_check)
