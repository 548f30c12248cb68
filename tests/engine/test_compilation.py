"""The compiled loops behave like their Python source, and are cached."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

TRAIN_SCRIPT = """
import numpy as np, xgb_edu
rng = np.random.default_rng(0)
X = rng.normal(size=(60, 3)).round(1)
y = X[:, 0] + X[:, 1] > rng.normal(size=60)
X[::7, 1] = np.nan
X[:, 2] = rng.integers(0, 6, 60)
sampling = {"subsample": 0.8, "colsample_bytree": 0.9, "colsample_bylevel": 0.9, "random_state": 2**32 - 1}
categories = {"enable_categorical": True, "feature_types": ["q", "q", "c"]}
for method in ("exact", "hist"):
    for settings in (
        {},
        {"monotone_constraints": (1, 0, -1), "reg_alpha": 0.3},
        sampling | {"release": "3.2"},
        {"colsample_bynode": 0.7, "grow_policy": "lossguide", "max_leaves": 5, "release": "3.5"},
        categories | {"max_cat_to_onehot": 2},
        categories | {"max_cat_to_onehot": 9, "subsample": 0.8},
        {"forced": {(0, ""): (1, 0.25), (1, "L"): (0, -0.5)}, "subsample": 0.8},
    ):
        run = xgb_edu.train(X, y, n_estimators=4, tree_method=method, min_child_weight=0.3, **settings)
        for node in (node for tree in run.trees for node in tree.reachable_nodes):
            print(node.path, float(node.value), None if node.is_leaf else [*map(float, node.split)])
            print(node.forced, getattr(node.best and node.best.threshold, "codes", None))
        print(run.predict(X).tolist())
"""
TRACE_SCRIPT = """
import sys
from pathlib import Path
traced_names = set()
sys.settrace(lambda frame, *_: traced_names.add(frame.f_code.co_name) if "scan.py" in frame.f_code.co_filename else None)
"""


def run_python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code],
        cwd=ROOT,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=True,
    )


def test_disabled_jit_is_traceable_and_builds_identical_trees():
    interpreted = run_python(
        TRACE_SCRIPT + TRAIN_SCRIPT + "assert {'scan_feature', 'evaluate_split'} <= traced_names",
        NUMBA_DISABLE_JIT="1",
    )
    assert interpreted.stdout == run_python(TRAIN_SCRIPT).stdout and interpreted.stdout.count("\n") > 100
    assert not interpreted.stderr


def test_only_first_process_compiles_and_prints_notice(tmp_path):
    code = """
from xgb_edu.engine import random_stream
random_stream.create_stream(0)
print(len(random_stream.seed_stream.stats.cache_misses))
"""
    first, second = (run_python(code, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert "compiling" in first.stderr and first.stdout == "1\n"
    assert not second.stderr and second.stdout == "0\n"


def test_package_import_does_not_load_numba():
    assert run_python("import sys, xgb_edu; print('numba' in sys.modules)").stdout == "False\n"
