"""UBJSON, files that are not models, and truncated category names."""

import json
import struct
import sys

import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose

import xgb_edu
from xgb_edu.engine.errors import InputError
from xgb_edu.interop import ubjson

VERSION = tuple(map(int, xgboost.__version__.split(".")[:2]))


def train_booster(categories):
    codes = np.arange(60) % len(categories)
    X = pd.DataFrame({"town": pd.Categorical.from_codes(codes, categories), "area": np.sin(np.arange(60))})
    matrix = xgboost.DMatrix(X, codes + X["area"], enable_categorical=True)
    return xgboost.train({"max_depth": 3, "nthread": 1}, matrix, 2), X


def assert_same_document(actual, expected):
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        for key in expected:
            assert_same_document(actual[key], expected[key])
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_same_document(*pair)
    elif isinstance(expected, float):
        np.testing.assert_equal(np.float32(actual), np.float32(expected))
    else:
        assert actual == expected


@pytest.mark.parametrize("categories", [["b", "a", "c"], [300, -2, 2**40]])
def test_ubjson_equals_json_and_opens_without_xgboost(categories, monkeypatch):
    booster, X = train_booster(categories)
    data, expected = bytes(booster.save_raw("ubj")), booster.inplace_predict(X)
    assert_same_document(ubjson.decode_ubjson(data), json.loads(booster.save_raw("json")))
    monkeypatch.setitem(sys.modules, "xgboost", None)
    assert_allclose(xgb_edu.from_xgboost(data).predict(X), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"[" * 100, "nesting"),
        (b"[$d#L" + struct.pack(">q", 2**62), "end of data"),
        (b"[#L" + struct.pack(">q", 2**62), "end of data"),
        (b"[$Z#L" + struct.pack(">q", 2**62), "more than 1,000 values"),
        (b"[$d#i\xff", "invalid length"),
        (b"[$d]", "without a count"),
        (b"Si\x01\xff", "UTF-8"),
        (b"[?]", "type marker"),
        (b"[]]", "trailing"),
    ],
)
def test_malformed_ubjson_is_refused(data, reason, monkeypatch):
    monkeypatch.setattr(ubjson, "MAX_VALUE_COUNT", 1000)
    with pytest.raises(InputError, match=reason):
        ubjson.decode_ubjson(data)


def test_corrupt_ubjson_model_opens_or_raises_input_error():
    data, rng = bytes(train_booster(["b", "a", "c"])[0].save_raw("ubj")), np.random.default_rng(0)
    for length in rng.integers(2, len(data), 50):
        with pytest.raises(InputError, match="truncated"):
            xgb_edu.from_xgboost(data[:length])
    rejected_count = 0
    for offset in rng.integers(len(data), size=400):
        corrupt_data = bytearray(data)
        corrupt_data[offset] = rng.integers(256)
        try:
            xgb_edu.from_xgboost(corrupt_data)
        except InputError:
            rejected_count += 1
    assert 100 < rejected_count < 400


@pytest.mark.parametrize("dump_format", ["json", "text"])
def test_dump_is_refused_by_name(dump_format, tmp_path):
    train_booster(["a", "b"])[0].dump_model(tmp_path / "dump", dump_format=dump_format)
    with pytest.raises(InputError, match=r"dump_model.*save_model"):
        xgb_edu.from_xgboost(tmp_path / "dump")


def test_config_is_refused_by_name():
    with pytest.raises(InputError, match=r"save_config.*save_model"):
        xgb_edu.from_xgboost(train_booster(["a", "b"])[0].save_config().encode())


@pytest.mark.parametrize(
    ("names", "version"),
    [(["Köln", "Ulm"], [3, 2, 0]), (["東京", "大阪"], [3, 2, 0]), (["東京", "大阪"], [3, 5, 0])],
)
def test_truncated_category_names_are_refused(names, version):
    """Releases 3.1 to 3.3 count offsets in characters, and keep that number of bytes."""
    file = json.loads(train_booster(["a", "b"])[0].save_raw("json")) | {"version": version}
    offsets = np.cumsum([0, *map(len, names)]).tolist()
    entry = {"offsets": offsets, "values": list("".join(names).encode()[: offsets[-1]])}
    file["learner"]["gradient_booster"]["model"]["cats"] = {"enc": [entry, {}]}
    with pytest.raises(InputError, match=r"'town' have non-ASCII.*Train it again with XGBoost 3\.4"):
        xgb_edu.from_xgboost(json.dumps(file).encode())


@pytest.mark.skipif(VERSION < (3, 1), reason="the file has no category names")
def test_non_ascii_categories_open_if_trained_by_3_4_or_later():
    names = ["Zürich", "東京", "Ulm"]
    booster, X = train_booster(names)
    if VERSION < (3, 4):
        with pytest.raises(InputError, match="non-ASCII"):
            xgb_edu.from_xgboost(booster)
        return
    run = xgb_edu.from_xgboost(booster)
    assert run.category_codes == {"town": tuple(names)}
    assert_allclose(run.predict(X), booster.inplace_predict(X), atol=1e-5)


def test_estimator_with_missing_none_opens():
    X = np.random.default_rng(0).normal(size=(40, 2))
    model = xgboost.XGBRegressor(missing=None, n_estimators=2, n_jobs=1).fit(X, X[:, 0])
    assert xgb_edu.from_xgboost(model, X, X[:, 0]).origin.agrees
