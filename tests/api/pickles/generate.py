"""Write the fixtures of one format version. Run it from the repository's root, and never replace released ones.

Version 1 needs the package of commit 4877613:

    git archive 4877613 xgb_edu | tar -x -C "$OLD_SOURCE"
    PYTHONPATH="$OLD_SOURCE:." python -P -m tests.api.pickles.generate 1

A later version needs a package that writes it, and has two sets of fixtures:

    python -m tests.api.pickles.generate runs
    python -m tests.api.pickles.generate sampled
"""

import gzip
import json
import pickle
import sys
from pathlib import Path

import joblib

import xgb_edu

# The package of version 1 lacks the modules that these import.
lazy from xgb_edu.api.serialization import FORMAT_VERSION

from .cases import CASES, VERSIONED_CASES, record_values
lazy from .sampled_cases import SAMPLED_CASES, record_node_values

DIRECTORY = Path(__file__).parent


def write_compressed(path: Path, data: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("xb") as file:  # Released fixtures must not be replaced.
        file.write(gzip.compress(data, mtime=0))


def write_version_1() -> None:
    assert xgb_edu.Run.__module__ == "xgb_edu.notebook.run", "PYTHONPATH must start with commit 4877613"
    directory, expected = DIRECTORY / "v1", {}
    for name, (features, create_run) in CASES.items():
        run = create_run(features)
        expected[name] = record_values(run, features)  # This also fills the caches.
        write_compressed(directory / f"{name}.pkl.gz", pickle.dumps(run))
        if name == "opened":
            joblib.dump(run, directory / "opened.joblib", compress=9)
            write_compressed(directory / "protocol_0.pkl.gz", pickle.dumps(run, protocol=0))
            write_compressed(directory / "tree.pkl.gz", pickle.dumps(run.trees[1]))
            write_compressed(directory / "params.pkl.gz", pickle.dumps(run.params))
    write_compressed(directory / "expected.json.gz", json.dumps(expected).encode())


def write_runs() -> None:
    directory, runs = DIRECTORY / f"v{FORMAT_VERSION}", {}
    for name in VERSIONED_CASES:
        features, create_run = CASES[name]
        if name in (
            "opened_absolute_error",
            "truncated_without_table",
        ):  # states that only a migration creates
            runs[name] = pickle.loads(gzip.decompress((DIRECTORY / f"v1/{name}.pkl.gz").read_bytes()))
        else:
            runs[name] = create_run(features)
    expected = {name: record_values(run, CASES[name][0]) for name, run in runs.items()}
    contents = {"runs": runs, "tree": runs["opened"].trees[1], "params": runs["opened"].params}
    write_compressed(directory / "runs.pkl.gz", pickle.dumps(contents))
    write_compressed(directory / "expected.json.gz", json.dumps(expected).encode())


def write_sampled_runs() -> None:
    directory = DIRECTORY / f"v{FORMAT_VERSION}"
    runs = {name: create_run() for name, create_run in SAMPLED_CASES.items()}
    expected = {name: record_node_values(run) for name, run in runs.items()}
    write_compressed(directory / "sampled_runs.pkl.gz", pickle.dumps(runs))
    write_compressed(directory / "sampled_expected.json.gz", json.dumps(expected).encode())


if __name__ == "__main__":
    {"1": write_version_1, "runs": write_runs, "sampled": write_sampled_runs}[sys.argv[1]]()
