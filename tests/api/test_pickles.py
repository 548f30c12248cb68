"""The versioned state of a pickled `Run`, and the migration of version 1 pickles."""

import copy
import gzip
import io
import json
import pickle
import pickletools
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal

import xgb_edu
from tests.api.pickles import cases
from tests.api.pickles.cases import CASES, VERSIONED_CASES, record_values
from tests.api.pickles.sampled_cases import SAMPLED_CASES, record_node_values
from xgb_edu.api.serialization import FORMAT_VERSION
from xgb_edu.data.encoding import UnmatchedCategoryWarning

DIRECTORY = Path(cases.__file__).parent
CURRENT_CASES = [name for name in CASES if not name.startswith("truncated")]  # such files are now refused

pytestmark = pytest.mark.filterwarnings("error::xgb_edu.data.encoding.UnmatchedCategoryWarning")


def read_fixture(name: str) -> bytes:
    return gzip.decompress((DIRECTORY / f"{name}.gz").read_bytes())


def load_legacy_pickle(name: str):
    return pickle.loads(read_fixture(f"v1/{name}.pkl"))


def assert_values_match(actual, expected, location: str = "") -> None:
    if isinstance(expected, dict):
        assert list(actual) == list(expected), location
        for key in expected:
            assert_values_match(actual[key], expected[key], f"{location}/{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_values_match(*pair, f"{location}/{index}")
    elif isinstance(expected, float):  # The last digits of exp and log depend on the platform.
        assert actual == pytest.approx(expected, rel=1e-5, abs=1e-6, nan_ok=True), location
    else:
        assert actual == expected, location


def assert_run_matches(run: xgb_edu.Run, name: str, version: int = 1) -> None:
    assert type(run) is xgb_edu.Run
    expected = json.loads(read_fixture(f"v{version}/expected.json"))[name]
    assert_values_match(record_values(run, CASES[name][0]), expected)


def list_package_names(instance: object) -> set[str]:
    """Return the names in `xgb_edu` that a pickle refers to. Protocol 3 has each in one GLOBAL opcode."""
    opcodes = pickletools.genops(pickle.dumps(instance, protocol=3))
    return {name for opcode, name, _ in opcodes if opcode.name == "GLOBAL" and name.startswith("xgb_edu")}


def run_script(script: str) -> None:
    subprocess.run([sys.executable, "-c", script], cwd=DIRECTORY.parents[2], check=True, timeout=120)


@pytest.mark.parametrize("name", CASES)
def test_legacy_run_keeps_its_values_and_is_pickled_in_the_current_format(name):
    run = load_legacy_pickle(name)
    assert_run_matches(run, name)
    assert not run.margins.flags.writeable
    assert run._repr_html_()
    assert "<svg" in run.trees[0]._repr_mimebundle_()["text/html"]
    if run.origin is None or run.origin.has_gradients:
        assert str(run.step("0.root"))
    assert list_package_names([run, run.trees[0], run.params]) == {"xgb_edu Run"}
    assert_run_matches(pickle.loads(pickle.dumps(run)), name)


@pytest.mark.parametrize("name", CASES)
def test_legacy_run_exports_its_predictions(name):
    run, features = load_legacy_pickle(name), CASES[name][0]
    booster = xgboost.Booster(model_file=bytearray(json.dumps(run.to_xgboost(), ensure_ascii=False).encode()))
    if run.categories:
        matrix = xgboost.DMatrix(features, enable_categorical=True)
    else:
        matrix = xgboost.DMatrix(run.schema.encode_features(features), feature_names=booster.feature_names)
    assert_allclose(booster.predict(matrix), run.predict(features), rtol=1e-5)


def test_legacy_joblib_file_and_protocol_0_load():
    assert_run_matches(joblib.load(DIRECTORY / "v1/opened.joblib"), "opened")
    assert_run_matches(load_legacy_pickle("protocol_0"), "opened")


@pytest.mark.parametrize(
    ("expression", "prefix"),
    [
        ("pickle.load(gzip.open('{}/truncated_without_table.pkl.gz'))", "<Run"),
        ("joblib.load('{}/opened.joblib')", "<Run"),
        ("pickle.load(gzip.open('{}/tree.pkl.gz'))", "<Tree 1"),
        ("pickle.load(gzip.open('{}/params.pkl.gz'))", "Params("),
    ],
)
def test_legacy_pickle_loads_before_the_package_is_imported(expression, prefix):
    expression = expression.format("tests/api/pickles/v1")
    run_script(f"import gzip, joblib, pickle; assert repr({expression}).startswith({prefix!r})")


def test_legacy_names_are_absent_until_a_legacy_pickle_is_loaded():
    run_script("""
import gzip, pickle, sys, xgb_edu
assert not {"numba", "pandas"} & set(sys.modules)
pickle.load(gzip.open("tests/api/pickles/v2/runs.pkl.gz"))
assert not {"xgb_edu.notebook.run", "xgb_edu.engine.run", "xgb_edu.library"} & set(sys.modules)
assert not hasattr(xgb_edu.engine.tree, "Categories")
assert "Release" not in dir(xgb_edu.engine.releases)
""")


def test_truncated_names_are_completed_from_a_subset_of_the_categories():
    run, table = load_legacy_pickle("truncated_without_table"), cases.NON_ASCII_TABLE
    mask = cases.CODES > 1
    subset = table[mask].astype({"town": str})
    assert_array_equal(run.predict(subset), run.predict(table)[mask])
    with pytest.warns(UnmatchedCategoryWarning, match="Edinburgh"):
        run.predict(subset.assign(town="Edinburgh"))


@pytest.mark.parametrize("version", [2, 3])
def test_versioned_fixture_keeps_its_values(version):
    contents = pickle.loads(read_fixture(f"v{version}/runs.pkl"))
    for name in VERSIONED_CASES:
        assert_run_matches(contents["runs"][name], name, version)
    run = contents["runs"]["opened"]
    assert (repr(contents["tree"]), contents["params"]) == (repr(run.trees[1]), run.params)
    assert run.origin.metadata.feature_names == ("town", "dose")


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("name", SAMPLED_CASES)
def test_fixture_keeps_its_samples_sweeps_and_what_ifs(name, version):
    run = pickle.loads(read_fixture(f"v{version}/sampled_runs.pkl"))[name]
    expected = json.loads(read_fixture(f"v{version}/sampled_expected.json"))[name]
    assert_values_match(record_node_values(run), expected)
    assert_values_match(record_node_values(pickle.loads(pickle.dumps(run))), expected)


def copy_with_joblib(instance: object):
    file = io.BytesIO()
    joblib.dump(instance, file)
    file.seek(0)
    return joblib.load(file)


@pytest.mark.parametrize("name", CURRENT_CASES)
def test_new_run_round_trips_exactly_and_names_only_the_public_class(name):
    features, create_run = CASES[name]
    run = create_run(features)
    expected = json.dumps([record_values(run, features), run.to_xgboost()])
    assert list_package_names([run, run.trees[0], run.params]) == {"xgb_edu Run"}
    for copy_object in (
        lambda value: pickle.loads(pickle.dumps(value)),
        copy_with_joblib,
        copy.copy,
        copy.deepcopy,
    ):
        copied_run, tree = copy_object(run), copy_object(run.trees[-1])
        assert json.dumps([record_values(copied_run, features), copied_run.to_xgboost()]) == expected
        assert (copied_run.origin, copied_run.schema.encoding) == (run.origin, run.schema.encoding)
        assert (repr(tree), copy_object(run.params)) == (repr(run.trees[-1]), run.params)


def test_pickle_of_all_trees_stores_the_training_rows_once():
    run = cases.train_run(np.tile(cases.X, (50, 1)), np.tile(cases.Y, 50), n_estimators=10)
    assert len(pickle.dumps(run.trees)) < 1.1 * len(pickle.dumps(run))


def test_unscaled_weights_remain_one_array_with_joblib():
    weights = copy_with_joblib(cases.train_run(cases.X, sample_weight=cases.WEIGHTS)).weights
    assert weights.scaled is weights.train


def test_newer_format_version_is_rejected(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("xgb_edu.api.serialization.FORMAT_VERSION", FORMAT_VERSION + 1)
        data = pickle.dumps(cases.train_run(cases.X))
    with pytest.raises(ValueError, match=rf"version {FORMAT_VERSION + 1}.*up to {FORMAT_VERSION}\. Upgrade"):
        pickle.loads(data)
