"""A failed or interrupted command leaves the previous output unchanged, and never overwrites an input."""

import errno
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
lazy import resource  # Windows lacks this module.

import psutil
import pytest

from xgb_edu.cli import main
from xgb_edu.engine.errors import InputError
from xgb_edu.lecture.file_format import parse_lecture
from xgb_edu.lecture.site import builder
from xgb_edu.scenes.output import write_files

LECTURE = "<!-- xgb-edu lecture 1 -->\n# A talk\n## Hello\n"
TABLE = "dose,effect\n10,-10\n20,7\n25,8\n35,-7\n"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, links or resource limits")


def read_directory_tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()], ids=repr)
@pytest.mark.parametrize("function_name", ["fsync", "replace"])
def test_write_or_rename_failure_rolls_back(tmp_path, monkeypatch, function_name, error):
    write_files({tmp_path / name: "old" for name in ("list", "obsolete", "index")})
    expected, original_function = read_directory_tree(tmp_path), getattr(os, function_name)
    contents = {tmp_path / name: "new" for name in ("list", "scenes/added", "index")}
    for failing_index in count():
        call_indices = count()

        def fail_once(*arguments, call_indices=call_indices, failing_index=failing_index):
            if next(call_indices) == failing_index:
                raise error
            return original_function(*arguments)

        monkeypatch.setattr(os, function_name, fail_once)
        with suppress(InputError, KeyboardInterrupt):
            write_files(contents, obsolete_paths=[tmp_path / "obsolete"])
            break
        assert read_directory_tree(tmp_path) == expected
    assert failing_index >= len(contents)
    assert read_directory_tree(tmp_path) == dict.fromkeys(contents, b"new") | {tmp_path / "scenes": False}


@posix_only
def test_replaced_file_keeps_mode_and_symlink(tmp_path):
    target, link = tmp_path / "target.html", tmp_path / "link.html"
    target.touch(0o600)
    link.symlink_to(target)
    write_files({link: "new"})
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new", 0o600)


@posix_only
@pytest.mark.parametrize("command", [["site", "talk.md", "-o", "site"], ["replay", "six_rows"]], ids=str)
def test_file_size_limit_preserves_previous_output(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    Path("talk.md").write_text(LECTURE)
    main(command)
    expected, limits = read_directory_tree(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(SystemExit, match=r"Cannot write .*\.html: File too large"):
            main(command)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert read_directory_tree(tmp_path) == expected


@posix_only
@pytest.mark.parametrize("create_link", [None, os.symlink, os.link])
@pytest.mark.parametrize("flags", [[], ["--model"]])
def test_replay_does_not_overwrite_input_file(tmp_path, create_link, flags):
    output = tmp_path / "lesson.html"
    source = tmp_path / "input.csv" if create_link else output
    source.write_text(TABLE)
    if create_link:
        create_link(source, output)
    with pytest.raises(SystemExit, match="would overwrite the input"):
        main(["replay", *flags, str(source), "-o", str(output)])
    assert source.read_text() == TABLE


def test_replay_does_not_overwrite_stdin_file(tmp_path):
    output = tmp_path / "lesson.html"
    output.write_text(TABLE)
    with output.open() as stdin:
        command = [sys.executable, "-m", "xgb_edu", "replay", "-", "-o", output]
        result = subprocess.run(command, stdin=stdin, capture_output=True, text=True, check=False)
    assert "would overwrite" in result.stderr and output.read_text() == TABLE


@pytest.mark.parametrize("name", ["index.html", "scenes/slide-1.js"])
def test_site_does_not_overwrite_lecture_in_output_directory(tmp_path, monkeypatch, name):
    monkeypatch.setattr(builder, "MAX_PROCESS_COUNT", 1)
    builder.write_site(tmp_path, parse_lecture(LECTURE))
    (tmp_path / "scenes").mkdir()
    (tmp_path / name).write_text(LECTURE + "[Show](start?at=downhill)\n")
    expected = read_directory_tree(tmp_path)
    with pytest.raises(SystemExit, match="would overwrite the input"):
        main(["site", str(tmp_path / name), "-o", str(tmp_path)])
    assert read_directory_tree(tmp_path) == expected


def get_workers(process):
    return [child for child in psutil.Process(process.pid).children() if "spawn_main" in str(child.cmdline())]


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def wait_until(predicate, timeout):
    deadline = time.monotonic() + timeout
    while not predicate():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@posix_only
@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="one CPU starts no worker")
@pytest.mark.parametrize(
    ("signal_number", "worker_cpu_seconds"), [(signal.SIGINT, 0.1), (signal.SIGINT, 3), (signal.SIGTERM, 3)]
)
def test_signal_terminates_site_command_and_workers(tmp_path, signal_number, worker_cpu_seconds):
    lecture, site = tmp_path / "talk.md", tmp_path / "site"
    slide = "## Slow\n[Show](train?dataset=moons&step=base)\n[Until](train?dataset=moons&step=3.update)\n"
    lecture.write_text(LECTURE + slide * 6)
    builder.write_site(site, parse_lecture(LECTURE))
    expected = read_directory_tree(site)
    with subprocess.Popen(
        [sys.executable, "-m", "xgb_edu", "site", lecture, "-o", site],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores SIGINT.
    ) as process:
        try:
            wait_until(
                lambda: (
                    sum(worker.cpu_times().user > worker_cpu_seconds for worker in get_workers(process)) > 1
                ),
                120,
            )
            workers, start_time = get_workers(process), time.monotonic()
            # A terminal sends Ctrl-C to the process group.
            (os.killpg if signal_number == signal.SIGINT else os.kill)(process.pid, signal_number)
            _, stderr = process.communicate(timeout=10)
            print(f"Exited after {time.monotonic() - start_time:.2f} s")
            wait_until(lambda: not any(map(is_running, workers)), 5)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    if signal_number == signal.SIGINT:
        # Graphviz's font library may warn about the system's configuration.
        messages = [line for line in stderr.splitlines() if not line.startswith(b"Fontconfig")]
        assert (process.returncode, messages) == (130, [])
    assert read_directory_tree(site) == expected
