"""The `homework` subcommand, which writes a worksheet for each student of a class list."""

import argparse
import os
import secrets
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import platformdirs

from ..engine.errors import InputError
from ..formatting.notation import use_notation
from ..formatting.numbers import format_count
from ..table_io.read_options import format_quoted_list
lazy from ..chapters.practice.chapter import MAX_PROBLEMS_PER_KIND, TASKS, WRITERS
lazy from ..chapters.practice.class_list import read_class_list
lazy from ..chapters.practice.homework import Assignment, build_file_stem, format_answers_csv
lazy from ..chapters.practice.latex_worksheet import find_unsupported_characters
lazy from ..chapters.practice.tables import DEFAULT_TITLES, TITLES_BY_KIND
lazy from ..scenes.output import check_output_paths, write_files

MIN_SECRET_LENGTH = 32
MANIFEST_PATH = "teacher/xgb-edu-homework.txt"  # The assignment's fingerprint, then the files written.


def add_homework_arguments(parser: argparse.ArgumentParser) -> None:
    add_argument = parser.add_argument
    add_argument("class_list", metavar="CLASS_LIST", type=Path, help="one name on each line, CSV or xlsx")
    add_argument("--title", required=True, help='such as "Week 3"; another title gives other problems')
    add_argument("-o", "--output", metavar="DIRECTORY", type=Path, required=True)
    add_argument(
        "--secret-file",
        metavar="FILE",
        type=Path,
        help="default: a random secret in your configuration directory, created on first use",
    )
    add_argument(
        "--columns",
        metavar="COLUMN",
        nargs="+",
        default=(),
        help="the headers or numbers of the columns that identify a student; default: detected",
    )
    add_argument("--encoding", help="of the class list; default: detected")
    add_argument(
        "--kinds", metavar="KIND", nargs="+", help="such as leaf gain rounds; default: the nine of arithmetic"
    )
    add_argument("--task", choices=("regression", "binary"), help="default: both, alternating")
    add_argument("--each", metavar="N", type=int, default=1, help="problems of each kind; default: 1")
    add_argument("--format", choices=("html", "tex"), default="html", help="default: html")
    add_argument("--notation", choices=("default", "paper"), default="default")


def _create_secret_file(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "x", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        print(secrets.token_hex(32), file=file)
    print(f"note: Created the secret {path}. Back it up, and do not give it to students.", file=sys.stderr)


def _read_secret(path: Path) -> bytes:
    if not path.is_file():  # The path is not printed, in case the secret itself was passed.
        raise InputError(
            "--secret-file must be the path of an existing file. Omit it to use a random secret."
        )
    secret = path.read_bytes().removeprefix(b"\xef\xbb\xbf").strip()
    if len(secret) < MIN_SECRET_LENGTH:
        raise InputError(
            f"The secret in {path} must have at least {MIN_SECRET_LENGTH} random characters, "
            f"so that students cannot guess it; got {len(secret)}."
        )
    return secret


def _find_previous_files(output_directory: Path, fingerprint: str) -> list[Path]:
    """Return the files of an earlier run of this assignment. Reject any other non-empty directory."""
    if not output_directory.exists() or (output_directory.is_dir() and not any(output_directory.iterdir())):
        return []
    manifest_path = output_directory / MANIFEST_PATH
    if not manifest_path.is_file():
        raise InputError(
            f"--output must be a new or empty directory, or earlier homework; got {output_directory}."
        )
    lines = manifest_path.read_text("utf-8", "replace").splitlines()
    if lines[:1] != [fingerprint]:
        raise InputError(
            f"{output_directory} holds homework with another secret, --title, --kinds, --task or --each, "
            "whose answers would be lost. Use the same values, or another --output."
        )
    return [path for path in output_directory.glob("*/*") if f"{path.parent.name}/{path.name}" in lines]


def _validate_arguments(arguments: argparse.Namespace, secret_path: Path) -> None:
    if not arguments.title.strip():
        raise InputError("--title must not be empty.")
    for kind in arguments.kinds or ():
        if kind not in TITLES_BY_KIND:
            raise InputError(f"--kinds must be among {', '.join(TITLES_BY_KIND)}; got {kind!r}.")
    if not 1 <= arguments.each <= MAX_PROBLEMS_PER_KIND:
        raise InputError(f"--each must be from 1 to {MAX_PROBLEMS_PER_KIND}; got {arguments.each}.")
    if secret_path.resolve().is_relative_to(arguments.output.resolve()):
        raise InputError(f"The secret file must be outside --output {arguments.output}, which may be shared.")
    if not arguments.class_list.is_file():
        raise InputError(f"There is no class list called {str(arguments.class_list)!r}.")


def run_homework(
    arguments: argparse.Namespace, track_progress: Callable[[list[str]], Iterable[str]] = iter
) -> None:
    output_directory: Path = arguments.output
    secret_path = arguments.secret_file or platformdirs.user_config_path("xgb_edu") / "homework-secret.txt"
    _validate_arguments(arguments, secret_path)
    names, notes = read_class_list(arguments.class_list.read_bytes(), arguments.columns, arguments.encoding)
    if arguments.format == "tex" and (affected_names := list(filter(find_unsupported_characters, names))):
        notes.append(
            f"pdflatex lacks letters of {format_quoted_list(affected_names)}. "
            "Use --format html, or xelatex with a font that has them."
        )
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
    if not arguments.secret_file and not secret_path.exists():
        _create_secret_file(secret_path)
    assignment = Assignment(
        _read_secret(secret_path),
        arguments.title,
        arguments.kinds or DEFAULT_TITLES,
        [arguments.task] if arguments.task else list(TASKS),
        arguments.each,
    )
    previous_paths = _find_previous_files(output_directory, assignment.fingerprint)
    input_files = [arguments.class_list, secret_path]
    check_output_paths([output_directory / MANIFEST_PATH, *previous_paths], input_files)

    extension, render_worksheets = arguments.format, WRITERS[arguments.format]
    files, worksheets = {}, []
    with use_notation(arguments.notation):
        for name in track_progress(names):
            worksheets.append(assignment.build_worksheet(name))
            files[f"students/{build_file_stem(name)}.{extension}"] = render_worksheets(worksheets[-1:], False)
        files[f"teacher/worksheets.{extension}"] = render_worksheets(worksheets, False)
        files[f"teacher/answer-keys.{extension}"] = render_worksheets(worksheets, True)
        files["teacher/answers.csv"] = format_answers_csv(worksheets)
    files[MANIFEST_PATH] = "\n".join([assignment.fingerprint, *files, ""])
    contents = {output_directory / name: text for name, text in files.items()}
    write_files(contents, input_files, [path for path in previous_paths if path not in contents])
    print(f"Wrote {format_count(len(names), 'worksheet')} to {output_directory / 'students'}.")
    print(f"The answers are in {output_directory / 'teacher'}. The secret is {secret_path}.")
