"""The command-line arguments that define a lesson: a file or built-in dataset, and the booster's settings."""

import argparse
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..analysis.lesson import build_release_override
from ..analysis.loaded_model import OVERRIDABLE_PARAMS
from ..analysis.url_settings import build_app_spec, parse_setting
from ..data import builtin
from ..data.dataset import Dataset, ModelFile
from ..engine.errors import InputError
from ..engine.losses import LOSSES
from ..engine.params import PARAM_SPECS, ParameterSpec
from ..table_io import limits
from ..table_io.guesses import Guess, adapt_to_model
from ..table_io.read_options import DECIMAL_MARKS, SEPARATORS, ReadOptions, format_quoted_list, quote_text
lazy from ..interop.model_dataset import prepare_model_dataset, prepare_model_only, read_validation_table
lazy from ..interop.saved_model import read_model
lazy from ..table_io.formats import is_model
lazy from ..table_io.prepare import DatasetOptions, PreparedDataset, find_class, prepare_dataset
lazy from ..table_io.table import read_table

type DatasetPreparer = Callable[..., PreparedDataset]

IS_CLASSIFICATION_BY_TASK = frozendict(regression=False, classification=True)
TABLE_OPTIONS = (
    "target",
    "features",
    "weight",
    "task",
    "positive",
    *(field.name for field in fields(ReadOptions)),
)
MODEL_TABLE_OPTIONS = ("validation", "missing")


class LoadedInput(NamedTuple):
    dataset: Dataset
    excluded_columns: Mapping[str, str]  # The reason for each exclusion, by column name.
    notes: tuple[str, ...] = ()
    format_description: str = ""


def add_lesson_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="FILE_OR_DATASET",
        nargs="?",
        help="CSV, TSV, space-separated text, xlsx, Parquet, ARFF or LIBSVM; - for standard input; "
        f"or {', '.join(builtin.load_datasets())}",
    )
    parser.add_argument(
        "--model",
        metavar="FILE",
        help="a model that XGBoost saved; the table then holds its training rows",
    )
    parser.add_argument("--validation", metavar="FILE", help="with --model: a table of its validation rows")
    parser.add_argument(
        "--missing", metavar="NUMBER", type=float, help="with --model: the number that marked a missing value"
    )
    add_target_argument = parser.add_argument_group("what to learn").add_argument
    add_target_argument(
        "--target", metavar="COLUMN", help="default: the last usable column; x0, x1… without a header"
    )
    add_target_argument(
        "--features", metavar="COLUMN", nargs="+", help="default: all but ids, dates and free text"
    )
    add_target_argument("--weight", metavar="COLUMN", help="the rows' weights; default: 1 for each")
    add_target_argument("--task", choices=IS_CLASSIFICATION_BY_TASK, help="default: inferred from the target")
    add_target_argument("--positive", metavar="CLASS", help="the positive one of two classes")
    add_target_argument(
        "--held-out",
        metavar="SHARE",
        type=_create_bounded_parser(float, 0.9),
        help="default: 0.2, or 0 under 30 rows",
    )
    add_read_argument = parser.add_argument_group("how to read the file (default: detected)").add_argument
    add_read_argument("--encoding", help="such as utf-8, cp1252 or gbk")
    add_read_argument("--separator", choices=SEPARATORS, type=_create_symbol_parser(SEPARATORS))
    add_read_argument("--decimal", choices=DECIMAL_MARKS, type=_create_symbol_parser(DECIMAL_MARKS))
    add_read_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names"
    )
    add_read_argument(
        "--skip",
        metavar="LINES",
        type=_create_bounded_parser(int, limits.MAX_ROW_COUNT),
        help="lines above the table",
    )
    add_read_argument("--sheet", help="the name of a workbook's sheet")
    add_read_argument(
        "--undo",
        metavar="GUESS",
        action="append",
        help="keep the data that a guess drops or changes, as in totals or case:COLUMN; repeatable",
    )
    add_read_argument(
        "--apply",
        metavar="GUESS",
        action="append",
        help="apply a guess that a note names as a doubt; repeatable",
    )
    settings_group = parser.add_argument_group(
        "settings (default: the dataset's own; for a file, 10 rounds of depth 3 and the installed XGBoost's release)"
    )
    settings_group.add_argument(
        "--loss", metavar="FORMULA", help="A loss in y and the margin m, in place of the objective."
    )
    for name, spec in PARAM_SPECS.items():
        help_text = (
            spec.help if spec.kind is bool else f"{spec.help} Takes {build_app_spec(name).describe_range()}."
        )
        metavar = "NAME" if spec.choices else "TEXT" if spec.pattern else "N"
        argument_options: dict[str, Any] = (
            {"action": "store_const", "const": "true"} if spec.kind is bool else {"metavar": metavar}
        )
        settings_group.add_argument(
            f"--{name.replace('_', '-')}", help=help_text.replace("%", "%%"), **argument_options
        )
        if "_" in name:  # Also accept XGBoost's spelling, with underscores.
            settings_group.add_argument(f"--{name}", help=argparse.SUPPRESS, **argument_options)


def _create_bounded_parser(value_type: type, max_value: float) -> Callable[[str], float]:
    spec = ParameterSpec(value_type, "", high=max_value)

    def parse_number(text: str) -> float:
        try:
            return spec.validate_value("", float(text))
        except ValueError:
            raise argparse.ArgumentTypeError(f"must be {spec.describe_range()}; got {text!r}") from None

    return parse_number


def _create_symbol_parser(symbols_by_name: Mapping[str, str]) -> Callable[[str], str]:
    """Return a parser that maps a symbol to its name, such as ";" to "semicolon"."""
    names_by_symbol = {symbol: name for name, symbol in symbols_by_name.items()}
    return lambda text: names_by_symbol.get(text, text)


def load_input_and_overrides(arguments: argparse.Namespace) -> tuple[LoadedInput, dict[str, Any]]:
    """Return the input data and the overrides of its default settings.

    Warnings about the file are printed to standard error. Invalid input raises InputError.
    """
    raw_values = {name: getattr(arguments, name) for name in (*PARAM_SPECS, "loss")}
    overrides = {name: parse_setting(name, text) for name, text in raw_values.items() if text is not None}
    if not arguments.source and not arguments.model:
        raise InputError("FILE_OR_DATASET or --model is required.")
    is_builtin = arguments.source in builtin.load_datasets() and not Path(arguments.source).is_file()
    if arguments.model and is_builtin:
        raise InputError(f"--model needs the file that it was trained on; {arguments.source} is built in.")
    for name in MODEL_TABLE_OPTIONS:
        if getattr(arguments, name) is not None and not (arguments.model and arguments.source):
            raise InputError(f"--{name} requires --model and the table that the model was trained on.")
    loaded_input = _load_builtin(arguments) if is_builtin else _load_files(arguments)
    for note in loaded_input.notes:
        print(f"note: {note}", file=sys.stderr)
    return loaded_input, build_release_override(loaded_input.dataset) | overrides


def _load_builtin(arguments: argparse.Namespace) -> LoadedInput:
    dataset = builtin.load(arguments.source)
    for name in TABLE_OPTIONS:
        if getattr(arguments, name) is not None and (name, arguments.target) != ("target", dataset.target):
            raise InputError(
                f"--{name} is for files. {dataset.key} is built in, and predicts {dataset.target}."
            )
    return LoadedInput(
        dataset if arguments.held_out is None else replace(dataset, held_out_share=arguments.held_out), {}
    )


def _read_input_bytes(path: str) -> bytes:
    try:
        with sys.stdin.buffer if path == "-" else open(path, "rb") as file:
            return file.read(limits.MAX_BYTES + 1)
    except FileNotFoundError:
        raise InputError(
            f"There is no file called {path!r}. The built-in datasets are {', '.join(builtin.load_datasets())}."
        ) from None


def _load_files(arguments: argparse.Namespace) -> LoadedInput:
    data = _read_input_bytes(arguments.source) if arguments.source else None
    if arguments.model:
        if not Path(arguments.model).exists():
            raise InputError(f"There is no model file called {arguments.model!r}.")
        return _load_model(
            ModelFile(Path(arguments.model).name, _read_input_bytes(arguments.model)), data, arguments
        )
    if data and is_model(data):
        return _load_model(ModelFile(Path(arguments.source).name, data), None, arguments)
    return _load_table(data or b"", arguments)


def _format_flags(names: Iterable[str]) -> str:
    return ", ".join(f"--{name.replace('_', '-')}" for name in names)


def _load_model(
    model_file: ModelFile, table_data: bytes | None, arguments: argparse.Namespace
) -> LoadedInput:
    def format_used_flags(names: Iterable[str]) -> str:
        return _format_flags(name for name in names if getattr(arguments, name) is not None)

    if flags := format_used_flags(
        name for name in (*PARAM_SPECS, "loss", "task", "held_out") if name not in OVERRIDABLE_PARAMS
    ):
        raise InputError(
            f"{flags} cannot be used with a model, which is shown as it was trained. "
            f"Only {_format_flags(OVERRIDABLE_PARAMS)} can be corrected."
        )
    saved_model = read_model(model_file.data).with_input_format(missing=arguments.missing)
    if table_data is None:
        if flags := format_used_flags(TABLE_OPTIONS):
            raise InputError(f"{flags} requires a table in addition to the model.")
        return LoadedInput(*prepare_model_only(model_file, saved_model))
    if saved_model.feature_names and arguments.features:
        raise InputError("--features cannot be used with this model, which stores its feature names.")
    return _load_table(table_data, arguments, partial(prepare_model_dataset, model_file, saved_model))


def _load_table(
    data: bytes, arguments: argparse.Namespace, prepare_for_model: DatasetPreparer | None = None
) -> LoadedInput:
    option_values = {field.name: getattr(arguments, field.name) for field in fields(ReadOptions)}
    for name in ("undo", "apply"):
        option_values[name] = tuple(option_values[name] or ())
    read_options = ReadOptions(**option_values)
    table = read_table(data, adapt_to_model(read_options) if prepare_for_model else read_options)
    _validate_overrides(read_options, table.guesses)
    prepare: DatasetPreparer = prepare_for_model or prepare_dataset
    if arguments.validation is not None:
        validation_data = _read_input_bytes(arguments.validation)
        validation_table = read_validation_table(validation_data, adapt_to_model(read_options))
        prepare = partial(prepare, validation_table=validation_table)
    positive_classes = () if arguments.positive is None else (arguments.positive,)
    as_classes = IS_CLASSIFICATION_BY_TASK.get(arguments.task)
    if as_classes is None and arguments.objective:
        as_classes = LOSSES[arguments.objective].task != "regression"
    dataset_options = DatasetOptions(
        arguments.target,
        arguments.features,
        as_classes,
        positive_classes,
        arguments.held_out,
        arguments.weight,
    )
    title = "Standard input" if arguments.source == "-" else Path(arguments.source).name
    try:
        dataset, excluded_columns, notes = prepare(table, title, dataset_options)
    except InputError as error:  # A guess may have caused the error, so name the flag that reverses it.
        raise InputError(_append_flags(str(error), table.guesses)) from None
    if positive_classes and dataset.classes[1:] != (find_class(positive_classes[0], dataset.classes),):
        class_description = (
            f"the classes {format_quoted_list(dataset.classes)}" if dataset.classes else "no classes"
        )
        raise InputError(
            f"--positive must name one of two classes; {quote_text(dataset.target)} has {class_description}."
        )
    notes = tuple(_append_flags(note, table.guesses) for note in notes)
    return LoadedInput(dataset, excluded_columns, notes, table.read_summary)


def _validate_overrides(read_options: ReadOptions, guesses: Sequence[Guess]) -> None:
    for flag, names in (("--undo", read_options.undo), ("--apply", read_options.apply)):
        for name in names:
            if name in read_options.undo and name in read_options.apply:
                raise InputError(f"{quote_text(name)} is passed to both --undo and --apply.")
            if not any(guess.matches_name(name) for guess in guesses):
                guess_names = format_quoted_list((guess.name for guess in guesses), 20) or "none"
                raise InputError(f"{flag} {quote_text(name)} matches no guess. This table has {guess_names}.")


def _append_flags(message: str, guesses: Sequence[Guess]) -> str:
    """Append to each guess's note in `message` the flag that reverses the decision."""
    for guess in guesses:
        if guess.note and guess.note in message:
            flag = "To undo: --undo" if guess.is_applied else "To change that: --apply"
            message = message.replace(guess.note, f"{guess.note} ({flag} {shlex.quote(guess.name)})")
    return message
