"""Time `xgb-edu explain` against importing pandas: `python -m benchmarks.command_line`."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from .engine import measure_best_times
from .uploads import generate_csv

TABLE_SHAPES = ((100, 4), (20_000, 20), (200_000, 20))


def run_python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        csv_path = Path(directory, "table.csv")
        for n_rows, n_features in TABLE_SHAPES:
            csv_path.write_bytes(generate_csv(n_rows, n_features))
            explain_seconds, import_seconds = measure_best_times(
                [
                    partial(run_python, "-m", "xgb_edu", "explain", str(csv_path)),
                    partial(run_python, "-c", "import pandas"),
                ],
                3,
                time.perf_counter,
            )
            ratio = explain_seconds / import_seconds
            print(
                f"{n_rows:,} × {n_features}: {explain_seconds:.2f} s, {ratio:.1f}× the time of importing pandas"
            )


if __name__ == "__main__":
    main()
