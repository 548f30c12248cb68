"""Check each file in its own process, which is restarted if a task crashes it or cannot be interrupted."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import psutil

from .bundle import render_loader
from .checker import RESTART_EXIT_CODE
from .grading import Status, create_result
from .loading import IMPORT_TIMEOUT_SECONDS
from .report import Report
from .tasks import TASKS

POLL_SECONDS = 0.02
GRACE_SECONDS = 5.0  # For the checker's own work on a task.
MAX_MEMORY_BYTES = 2_000_000_000
_WORKER_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MPLBACKEND": "agg"}


@dataclass(frozen=True)
class _Supervisor:
    timeout: float
    app_url: str
    cancellation: Event = field(default_factory=Event)

    def check_file(self, path: Path) -> Report:
        report = Report()
        while len(report.tasks) < len(TASKS) and not self.cancellation.is_set():
            state, failure = self._run_worker(path, report)
            report = Report(
                state.get("tasks", report.tasks), state.get("notes", report.notes), state.get("model")
            )
            remaining_tasks = [task for task in TASKS if task.name not in report.tasks]
            if failure:
                (status, reason), is_loaded = failure, "notes" in state
                for task in remaining_tasks[:1] if is_loaded else remaining_tasks:
                    subject = "It" if is_loaded else "The file's top-level code"
                    report.tasks[task.name] = create_result(task, status, f"{subject} {reason}.")
        return report

    def _run_worker(self, path: Path, report: Report) -> tuple[dict[str, Any], tuple[Status, str] | None]:
        """Run the tasks that `report` lacks. Return the merged events, and why the worker ended early."""
        with TemporaryDirectory(prefix="xgb-edu-", ignore_cleanup_errors=True) as directory:
            worker_path, event_path, job_path = (
                Path(directory, name) for name in (".worker", ".events", ".job")
            )
            worker_path.write_text(f"{render_loader()}\n_load_checker().run_worker()\n", "utf-8")
            event_path.touch()
            job = {"path": str(path.absolute()), "event_path": str(event_path), "results": report.tasks}
            job_path.write_text(json.dumps(job | {"timeout": self.timeout, "app_url": self.app_url}), "ascii")
            with job_path.open() as job_file:
                process = psutil.Popen(
                    [sys.executable, "-B", "-P", str(worker_path)],
                    stdin=job_file,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd=directory,
                    env=os.environ | _WORKER_ENVIRONMENT,
                )
            try:
                failure = self._wait_for_worker(process, event_path)
            finally:
                _kill_process_tree(process)
            state: dict[str, Any] = {}
            with suppress(OSError, ValueError):  # The last line may be incomplete.
                for line in event_path.read_text("ascii").splitlines():
                    state |= json.loads(line)
        is_restart = process.returncode == RESTART_EXIT_CODE and "tasks" in state
        if not failure and not is_restart and "model" not in state:
            failure = "failed", f"ended the Python process with exit code {process.returncode}"
        return state, failure

    def _wait_for_worker(self, process: psutil.Popen, event_path: Path) -> tuple[Status, str] | None:
        """Wait until `process` exits, or return the limit that it exceeded."""
        event_size, deadline = 0, time.monotonic() + 2 * IMPORT_TIMEOUT_SECONDS + self.timeout
        while process.poll() is None and not self.cancellation.wait(POLL_SECONDS):
            with suppress(OSError, psutil.Error):
                if event_size != (event_size := event_path.stat().st_size):
                    deadline = time.monotonic() + 2 * self.timeout + GRACE_SECONDS
                # On Windows, a virtual environment's python.exe runs the interpreter as its child.
                members = [process, *process.children()] if psutil.WINDOWS else [process]
                if sum(member.memory_info().rss for member in members) > MAX_MEMORY_BYTES:
                    return "timeout", f"used over {MAX_MEMORY_BYTES / 1e9:g} GB of memory, and was stopped"
            if time.monotonic() > deadline:
                return "timeout", "did not finish in time, and may have an endless loop"
        return None


def _kill_process_tree(process: psutil.Popen) -> None:
    if process.poll() is None:
        with suppress(psutil.Error):
            for member in (*process.children(recursive=True), process):
                with suppress(psutil.Error):
                    member.kill()
        process.wait()


def check_files(paths: Sequence[Path], timeout: float, app_url: str) -> Iterator[Report]:
    """Yield the report of each of `paths` in order, running one process per CPU core."""
    supervisor = _Supervisor(timeout, app_url)
    with ThreadPoolExecutor(os.process_cpu_count()) as executor:
        try:
            yield from executor.map(supervisor.check_file, paths)
        finally:
            supervisor.cancellation.set()
