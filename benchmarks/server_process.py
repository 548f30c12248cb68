"""Observe the process that `run_server` started."""

import psutil

IDLE_CPU_PERCENT = 5


def find_server_process() -> psutil.Process:
    [server] = [child for child in psutil.Process().children() if "xgb_edu" in child.cmdline()]
    return server


def wait_until_idle(server: psutil.Process) -> None:
    """Block until `server` has been idle for a second. A new server first warms its caches."""
    while server.cpu_percent(interval=1) > IDLE_CPU_PERCENT:
        pass
