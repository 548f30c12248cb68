"""Run the app in a subprocess, for benchmarks and tests. This module does not need Playwright."""

import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
APP_COMMAND = (sys.executable, "-m", "xgb_edu", "--no-browser", "--port={port}")
STARTUP_TIMEOUT_SECONDS = 90
IDLE_CPU_PERCENT = 3


def find_free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def run_server(
    command: Sequence[str] = APP_COMMAND, working_directory: Path = ROOT, port: int | None = None
) -> Iterator[str]:
    """Run `command` with `{port}` substituted, and yield its loopback URL once the health check passes."""
    port = port or find_free_port()
    url = f"http://127.0.0.1:{port}"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    arguments = [argument.format(port=port) for argument in command]
    with subprocess.Popen(arguments, cwd=working_directory, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
            while True:
                with suppress(OSError), opener.open(f"{url}/_stcore/health"):
                    break
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(
                        f"The server at {url} exited or timed out before its health check passed."
                    )
                time.sleep(0.1)
            yield url
        finally:
            process.kill()


def find_server_process() -> psutil.Process:
    """Return the process that `run_server` started with `APP_COMMAND`."""
    return next(child for child in psutil.Process().children() if "xgb_edu" in child.cmdline())


def read_cpu_seconds(process: psutil.Process) -> float:
    cpu_times = process.cpu_times()
    return cpu_times.user + cpu_times.system


def wait_until_idle(process: psutil.Process) -> None:
    """Wait until `process` uses under `IDLE_CPU_PERCENT` of a core for a second, as after the cache warm-up."""
    for _ in range(STARTUP_TIMEOUT_SECONDS):
        if process.cpu_percent(interval=1) < IDLE_CPU_PERCENT:
            return
    raise TimeoutError(f"The server was still busy after {STARTUP_TIMEOUT_SECONDS} seconds.")
