import subprocess
import sys

import pytest

from benchmarks.server import ROOT


@pytest.fixture(scope="session")
def wheel_path(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", output_directory],
        cwd=ROOT,
        check=True,
    )
    return next(output_directory.glob("*.whl"))
