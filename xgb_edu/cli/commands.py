"""The `xgb-edu` command. Modules that only some subcommands need are imported lazily, for a fast startup."""

import argparse
import io
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import psutil
from tqdm import tqdm

from ..analysis import Lesson, build_default_settings, train_lesson
from ..analysis.loaded_model import load_lesson
from ..data.dataset import Dataset
from ..engine.errors import InputError
from ..engine.params import PARAM_SPECS, Params
from ..training.cost import estimate_cost
from .arguments import LoadedInput, add_lesson_arguments, load_input_and_overrides
from .lab import add_lab_commands
lazy from ..chapters.player.replay import check_plan, render_replay_html, select_trees
lazy from ..lecture.file_format import parse_lecture
lazy from ..lecture.site.builder import write_site
lazy from ..scenes.output import check_output_paths, write_files
lazy from ..server.server import run_server
lazy from .explain import format_json, format_text

PROGRESS_DELAY_SECONDS = 1.0  # Shorter tasks show no progress bar.
STDIN_DESCRIPTOR = 0
MEMORY_HINT = (
    "Use fewer rows, lower --n-estimators or --max-depth or, for text columns, add --enable-categorical."
)


def _parse_port(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 65535:
        raise argparse.ArgumentTypeError(f"must be an integer from 1 to 65535; got {text!r}")
    return int(text)


def _parse_tree_ranges(text: str) -> list[range]:
    matches = [re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part.strip()) for part in text.split(",")]
    ranges = [range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0) for match in matches]
    if not all(ranges):
        raise argparse.ArgumentTypeError(f"must be indices or ranges, as in 0,5,10-12; got {text!r}")
    return ranges


def _run_serve(arguments: argparse.Namespace) -> None:
    run_server(arguments.host, arguments.port, not arguments.no_browser)


def _create_progress_bar(
    label: str, items: Iterable[Any] | None = None, total: int | None = None
) -> tqdm[Any]:
    """Return a progress bar on standard error, which is disabled unless that stream is a terminal."""
    bar_format = "{desc}: {percentage:3.0f}% {bar} {remaining} left"
    # Without an explicit size, tqdm draws nothing on a terminal that reports none.
    columns, lines = shutil.get_terminal_size()
    return tqdm(
        items,
        label,
        total,
        leave=False,
        disable=None,
        delay=PROGRESS_DELAY_SECONDS,
        bar_format=bar_format,
        ncols=columns - 1,
        nrows=lines,
    )


def _check_memory(dataset: Dataset, settings: Mapping[str, Any]) -> None:
    """Raise InputError if training may exhaust memory, since Linux kills the process without a MemoryError."""
    required_bytes, available_bytes = (
        estimate_cost(dataset, settings).peak_bytes,
        psutil.virtual_memory().available,
    )
    if required_bytes > available_bytes:
        raise InputError(
            f"This run could need {required_bytes / 1e6:,.0f} MB of memory, "
            f"and {available_bytes / 1e6:,.0f} MB are free. {MEMORY_HINT}"
        )


def _build_lesson(
    arguments: argparse.Namespace, validate_plan: Callable[[Dataset, Params], object] | None = None
) -> tuple[Lesson, LoadedInput]:
    """Load the input's model if it has one. Otherwise call `validate_plan`, then train with a progress bar."""
    loaded_input, overrides = load_input_and_overrides(arguments)
    if loaded_input.dataset.model:
        with _create_progress_bar("Checking the model", total=100) as bar:
            return load_lesson(
                loaded_input.dataset, overrides, lambda _, n_rounds: bar.update(100 / n_rounds)
            ), loaded_input
    settings = build_default_settings(loaded_input.dataset) | overrides
    params = Params.from_settings({name: settings[name] for name in PARAM_SPECS})
    _check_memory(loaded_input.dataset, settings)
    if validate_plan:
        validate_plan(loaded_input.dataset.encode_categories(params.enable_categorical), params)
    with _create_progress_bar("Training", total=params.n_estimators) as bar:
        return train_lesson(loaded_input.dataset, overrides, lambda _: bar.update()), loaded_input


def _filter_trees(lesson: Lesson, tree_ranges: list[range] | None) -> Lesson:
    if not tree_ranges:
        return lesson
    return select_trees(lesson, chain(*tree_ranges))


def _run_explain(arguments: argparse.Namespace) -> None:
    lesson, loaded_input = _build_lesson(arguments)
    lesson = _filter_trees(lesson, arguments.trees)
    track_steps = partial(_create_progress_bar, "Explaining")
    if arguments.json:
        print(format_json(lesson, loaded_input.excluded_columns, loaded_input.notes, track_steps))
    else:
        # On a terminal, a progress bar would be interleaved with the printed lines.
        for line in format_text(
            lesson,
            loaded_input.excluded_columns,
            loaded_input.format_description,
            iter if sys.stdout.isatty() else track_steps,
        ):
            print(line)


def _run_replay(arguments: argparse.Namespace) -> None:
    output_path: Path = arguments.output
    if output_path.suffix.lower() not in (".html", ".htm"):  # A typo must not overwrite the table.
        raise InputError(f"--output must end in .html; got {output_path.name!r}.")
    if not output_path.parent.is_dir():
        raise InputError(f"The directory {output_path.parent} of --output does not exist.")
    input_files = [
        STDIN_DESCRIPTOR if name == "-" else Path(name)
        for name in (arguments.source, arguments.model)
        if name
    ]
    check_output_paths([output_path], input_files)
    lesson, _ = _build_lesson(arguments, None if arguments.trees else check_plan)
    lesson = _filter_trees(lesson, arguments.trees)
    if lesson.run.origin:
        print(lesson.run.origin)
        if not lesson.run.origin.has_gradients:
            raise InputError(
                "Without g and h there are no steps to replay. `xgb-edu explain` lists the trees."
            )
    with _create_progress_bar("Drawing every step", total=len(lesson.timeline.steps)) as bar:
        write_files({output_path: render_replay_html(lesson, lambda _: bar.update())}, input_files)
    print(
        f"Wrote {output_path} ({output_path.stat().st_size / 1e6:.1f} MB). The file contains the data that it shows."
    )


def _run_site(arguments: argparse.Namespace) -> None:
    lecture = parse_lecture(arguments.lecture.read_text("utf-8", "replace")) if arguments.lecture else None
    for warning in lecture.warnings if lecture else ():
        print(f"note: {warning}", file=sys.stderr)
    input_files = [arguments.lecture] if arguments.lecture else []
    with _create_progress_bar("Drawing every scene", total=1) as bar:
        byte_count = write_site(
            arguments.output,
            lecture,
            lambda fraction: bar.update(fraction - bar.n),
            input_files,
            arguments.notation,
        )
    print(f"Wrote {arguments.output / 'index.html'} ({byte_count / 1e6:.1f} MB with its scenes).")
    if lecture:
        print("The site contains the data that it shows, and none of the speaker's notes.")


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="xgb-edu", description="Step through XGBoost training. Without a command, in the browser."
    )
    parser.add_argument("--port", type=_parse_port, help="default: 8501, or the next free one")
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on (default: this computer only)"
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser window")
    parser.set_defaults(run_command=_run_serve)
    subparsers = parser.add_subparsers(title="commands")

    explain_parser = subparsers.add_parser("explain", help="print training step by step")
    add_lesson_arguments(explain_parser)
    explain_parser.add_argument("--json", action="store_true", help="print JSON in place of text")
    explain_parser.set_defaults(run_command=_run_explain)

    replay_parser = subparsers.add_parser(
        "replay", help="save the player as one HTML file that needs no server"
    )
    add_lesson_arguments(replay_parser)
    replay_parser.add_argument(
        "-o", "--output", type=Path, default=Path("lesson.html"), help="default: lesson.html"
    )
    replay_parser.set_defaults(run_command=_run_replay)
    for subparser in (explain_parser, replay_parser):
        subparser.add_argument(
            "--trees", type=_parse_tree_ranges, help="only these, counted from 0, as in 0,5,10-12"
        )

    add_lab_commands(subparsers)

    site_parser = subparsers.add_parser("site", help="write the course, or one lecture, as a static website")
    site_parser.add_argument(
        "lecture", metavar="LECTURE.md", type=Path, nargs="?", help="default: the whole course"
    )
    site_parser.add_argument(
        "-o", "--output", metavar="FOLDER", type=Path, required=True, help="new, empty, or an earlier site"
    )
    site_parser.add_argument(
        "--notation",
        choices=("default", "paper"),
        default="default",
        help="a lecture's notation, or the one that the course opens in",
    )
    site_parser.set_defaults(run_command=_run_site)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Many locales cannot encode λ or ŷ.
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = _build_parser().parse_args(argv)
    try:
        arguments.run_command(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # For example under `head`. The flush at exit would raise it again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        sys.exit(f"xgb-edu: {error}")
    except MemoryError:
        sys.exit(f"xgb-edu: Out of memory. {MEMORY_HINT}")
    except KeyboardInterrupt:
        sys.exit(130)
