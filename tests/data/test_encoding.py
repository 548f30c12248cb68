import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from xgb_edu.data.encoding import Encoding, UnmatchedCategoryWarning, encode_target

NAN = np.nan
FRAME = pd.DataFrame(
    {
        "mass": pd.array([3, None, 5], "Int64"),
        "island": ["Dream", "Biscoe", "Torgersen"],
        "sex": ["male", None, "female"],
        "ringed": [True, False, True],
        7: pd.Categorical([2, 1, 2]),
    }
)


def test_text_bool_and_categorical_columns_become_named_indicators():
    encoding = Encoding.from_frame(FRAME)
    assert [feature.name for feature in encoding.features] == [
        "mass",
        "island is Biscoe",
        "island is Dream",
        "island is Torgersen",
        "sex is male",
        "ringed is True",
        "7 is 2",
    ]
    assert_array_equal(
        encoding.transform_frame(FRAME),
        [[3, 0, 1, 0, 1, 1, 1], [NAN, 1, 0, 0, NAN, 0, 0], [5, 0, 0, 1, 0, 1, 1]],
    )


def test_columns_are_matched_by_name_and_unseen_categories_are_zeros():
    new_frame = pd.DataFrame(
        {7: [2.0], "ringed": [None], "sex": ["x"], "island": ["y"], "mass": [None], "more": [1]}
    )
    with pytest.warns(UnmatchedCategoryWarning):
        assert_array_equal(Encoding.from_frame(FRAME).transform_frame(new_frame), [[NAN, 0, 0, 0, 0, NAN, 1]])


@pytest.mark.parametrize(
    ("frame", "message"), [(FRAME.drop(columns="sex"), "'sex'"), (FRAME.assign(mass="heavy"), "'mass'")]
)
def test_transform_rejects_missing_or_mistyped_column(frame, message):
    with pytest.raises(ValueError, match=message):
        Encoding.from_frame(FRAME).transform_frame(frame)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "Two columns"),
        (pd.DataFrame({"day": pd.to_datetime(["2024-01-01"])}), "dates"),
        (pd.DataFrame({"id": [f"n{row}" for row in range(1001)]}), "1,001 distinct"),
        (pd.DataFrame({"lists": [[1], [2]]}), "scalar"),
    ],
)
def test_from_frame_rejects_unsupported_columns(frame, message):
    with pytest.raises(ValueError, match=message):
        Encoding.from_frame(frame)


@pytest.mark.parametrize(
    ("values", "y", "classes"),
    [
        (["yes", "no", None], [1, 0, NAN], ("no", "yes")),
        (np.array([True, False]), [1, 0], ("False", "True")),
        (pd.Categorical(["low", "high"], ["low", "unused", "high"]), [0, 1], ("low", "high")),
        (pd.DataFrame({"y": ["b", "a"]}), [1, 0], ("a", "b")),
        ([2, 0.5, None], [2, 0.5, NAN], ()),
    ],
)
def test_encode_target_returns_codes_and_classes(values, y, classes):
    actual_y, actual_classes = encode_target(values)
    assert_array_equal(actual_y, y)
    assert actual_classes == classes


def test_numbers_as_classes_are_in_numeric_order():
    y, classes = encode_target([10.0, 2.0, 2.5], as_classes=True)
    assert (y.tolist(), classes) == ([2, 0, 1], ("2", "2.5", "10"))
