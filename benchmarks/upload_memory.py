"""Measure the peak resident memory of uploads at the size limits. Linux only.

`python -m benchmarks.upload_memory [NAME…]` runs the cases whose names contain a NAME, or else all.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Browser

from .browser import launch_chromium
from .memory import read_memory_bytes
from .server import ROOT, run_server
from .server_process import find_server_process, wait_until_idle
from .uploads import generate_csv

TIMEOUT_MS = 300_000
# The command up to the start of training, whose memory benchmarks/memory.py measures.
_COMMAND_LINE_SCRIPT = """
import sys
from pathlib import Path
from xgb_edu.cli import commands
commands.train_lesson = lambda *arguments: sys.exit(print(Path("/proc/self/status").read_text()))
commands.main(["explain", sys.argv[1]])
"""


def generate_frame(row_count: int, distinct_count: int, dtype: str, is_mixed: bool = False) -> pd.DataFrame:
    """Return 150 columns. If `is_mixed`, three hold text and 5% of the numbers are missing, also in the target.

    `distinct_count` bounds each column's distinct values, without which the file would exceed the size limit.
    """
    rng = np.random.default_rng(0)
    columns = {}
    for index in range(150):
        values = rng.integers(distinct_count, size=row_count)
        if is_mixed and index % 50 == 10:
            columns[f"x{index}"] = np.array(["red", "green", "blue"])[values % 3]
            continue
        values = (values if dtype == "int8" else values / 7).astype(dtype)
        columns[f"x{index}"] = np.where(rng.random(row_count) < 0.05, np.nan, values) if is_mixed else values
    return pd.DataFrame(columns)


def generate_parquet(dtype: str, is_mixed: bool = False) -> bytes:
    return generate_frame(200_000, 1000, dtype, is_mixed).to_parquet()


def generate_digit_csv() -> bytes:
    return generate_frame(170_000, 10, "int8").to_csv(index=False).encode()


def generate_arff() -> bytes:
    header, _, rows = generate_digit_csv().partition(b"\n")
    attributes = b"".join(b"@attribute %b numeric\n" % name for name in header.split(b","))
    return b"@relation digits\n" + attributes + b"@data\n" + rows


def generate_libsvm() -> bytes:
    rng = np.random.default_rng(0)
    rows = np.arange(0, 140, 7) + rng.integers(7, size=(200_000, 20))
    return "\n".join(f"{row[0]} " + " ".join(f"{index}:1" for index in row) for row in rows.tolist()).encode()


CASES: dict[str, Callable[[], bytes]] = {
    "Parquet, 200,000×150, float64": partial(generate_parquet, "float64"),
    "Parquet, 200,000×150, float32": partial(generate_parquet, "float32"),
    "Parquet, 200,000×150, float64, missing values and text": partial(generate_parquet, "float64", True),
    "Parquet, 200,000×150, float32, missing values and text": partial(generate_parquet, "float32", True),
    "CSV, 200,000×31, four decimals": partial(generate_csv, 200_000, 30),
    "CSV, 170,000×150, single digits": generate_digit_csv,
    "ARFF, 170,000×150, single digits": generate_arff,
    "LIBSVM, 200,000×141, 20 values a row": generate_libsvm,
}


def measure_app(browser: Browser, path: Path) -> tuple[int, int]:
    """Return a new server's resident bytes before the upload, and its peak until the player has opened."""
    with run_server() as url, browser.new_page() as page:
        server = find_server_process()
        page.set_default_timeout(TIMEOUT_MS)
        page.goto(f"{url}/data")
        page.locator("input[type=file]").wait_for(state="attached")
        wait_until_idle(server)
        status_path = Path(f"/proc/{server.pid}/status")
        idle_bytes = read_memory_bytes("VmRSS", status_path.read_text())
        page.locator("input[type=file]").set_input_files(path)
        page.get_by_role("button", name="Use this table").click()
        page.locator(".st-key-offer").get_by_role("link", name="Step through training").click()
        page.wait_for_selector("[data-step]")
        wait_until_idle(server)  # The frontend prefetches the next scene.
        return idle_bytes, read_memory_bytes("VmHWM", status_path.read_text())


def measure_command_line(path: Path) -> int:
    status = subprocess.check_output([sys.executable, "-c", _COMMAND_LINE_SCRIPT, path], cwd=ROOT, text=True)
    return read_memory_bytes("VmHWM", status)


def main() -> None:
    print(f"{'MB':56}{'file':>6}{'idle server':>13}{'server peak':>13}{'command line':>14}")
    with tempfile.TemporaryDirectory() as directory, launch_chromium() as browser:
        path = Path(directory, "table")
        for name, generate_file in CASES.items():
            if not any(pattern in name for pattern in sys.argv[1:] or [""]):
                continue
            file_bytes = path.write_bytes(generate_file())
            (idle_bytes, app_bytes), command_bytes = measure_app(browser, path), measure_command_line(path)
            print(
                f"{name:56}{file_bytes / 1e6:6.0f}{idle_bytes / 1e6:13.0f}{app_bytes / 1e6:13.0f}{command_bytes / 1e6:14.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
