"""Write output files as one transaction: a failure or an interrupt leaves the previous files unchanged."""

import os
import secrets
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..engine.errors import InputError

type InputFile = Path | int  # A path or an open file descriptor.


class _Replacement(NamedTuple):
    target: Path
    temporary: Path
    backup: Path
    target_existed: bool


def check_output_paths(output_paths: Iterable[Path], input_files: Sequence[InputFile] = ()) -> None:
    """Raise InputError if a path is not writable or is one of `input_files`, also through a link."""
    for path in output_paths:
        for input_file in input_files:
            if _is_same_file(path, input_file):
                name = "standard input" if isinstance(input_file, int) else f"the input {input_file}"
                raise InputError(f"The output {path} would overwrite {name}. Choose another output.")
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it exists and is not a regular file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {path}: the file is read-only.")
        directory = next(parent for parent in target.parents if parent.exists())
        if not directory.is_dir() or not os.access(directory, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write {path}: {directory} is not a writable directory.")


def write_files(
    contents: Mapping[Path, str], input_files: Sequence[InputFile] = (), obsolete_paths: Sequence[Path] = ()
) -> None:
    """Write every file of `contents` as UTF-8 and delete `obsolete_paths`, or change nothing.

    Each text goes to a temporary file beside its target. These are then renamed in order, and the last rename
    commits the transaction. A symbolic link is written through, and an existing file keeps its permissions.
    """
    check_output_paths([*contents, *obsolete_paths], input_files)
    replacements = [_plan_replacement(path) for path in contents]
    new_directories = {
        parent for replacement in replacements for parent in replacement.target.parents if not parent.exists()
    }
    is_staged = False
    try:
        for current_replacement, text in zip(replacements, contents.values(), strict=True):
            _write_temporary_file(current_replacement, text)
        is_staged = True
        for current_replacement in replacements:
            if current_replacement.target_existed and current_replacement is not replacements[-1]:
                current_replacement.target.replace(current_replacement.backup)
            current_replacement.temporary.replace(current_replacement.target)
    except OSError as error:
        raise InputError(
            f"Cannot write {current_replacement.target}: {error.strerror or error}. No file was changed."
        ) from error
    finally:
        # Read from the file system, because KeyboardInterrupt can arrive just after the last rename.
        if is_staged and not replacements[-1].temporary.exists():
            for path in (*(replacement.backup for replacement in replacements), *obsolete_paths):
                path.unlink(missing_ok=True)
        else:
            _roll_back_replacements(replacements, new_directories)


def _is_same_file(path: Path, input_file: InputFile) -> bool:
    try:
        return os.path.samestat(path.stat(), os.stat(input_file))
    except OSError:
        return False


def _plan_replacement(path: Path) -> _Replacement:
    target, stem = Path(os.path.realpath(path)), f".xgb-edu-{secrets.token_hex(8)}"
    return _Replacement(
        target, target.with_name(f"{stem}.new"), target.with_name(f"{stem}.old"), target.exists()
    )


def _write_temporary_file(replacement: _Replacement, text: str) -> None:
    replacement.target.parent.mkdir(parents=True, exist_ok=True)
    with replacement.temporary.open("x", encoding="utf-8", errors="replace") as file:
        if replacement.target_existed:
            shutil.copymode(replacement.target, replacement.temporary)
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def _roll_back_replacements(replacements: Iterable[_Replacement], new_directories: Iterable[Path]) -> None:
    for replacement in replacements:
        with suppress(OSError):
            replacement.temporary.unlink()
        if replacement.backup.exists():
            replacement.backup.replace(replacement.target)
        elif not replacement.target_existed:
            with suppress(OSError):
                replacement.target.unlink()
    for directory in sorted(new_directories, reverse=True):
        with suppress(OSError):
            directory.rmdir()
