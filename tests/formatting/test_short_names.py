"""Long names are truncated, but the names of one dataset remain distinct."""

import re

import numpy as np
import pytest

from tests.rendered_scene import RenderedScene
from xgb_edu.data.dataset import Dataset, Feature
from xgb_edu.formatting.names import NameShortener, measure_width, shorten_text

MONTH_NAMES = [f"Durchschnittliches Datenvolumen der letzten {n} Monate (GB)" for n in (3, 12)]
SIMILAR_NAME_GROUPS = [
    MONTH_NAMES,
    [
        f"mean_of_all_the_{direction}_traffic_in_the_last_{n}_months_in_gigabytes"
        for direction in ("up", "down")
        for n in (3, 12)
    ],
    [f"{'a' * 40}{middle}{'a' * 40}" for middle in ("", "a", "b", "ab", "ba")],
    [f"过去几年里每个月的平均{middle}流量以及其他各种费用的总和" for middle in "上下"],
    ["a b", "a\nb", "a\tb", "a b #1"],
]


@pytest.mark.parametrize("names", SIMILAR_NAME_GROUPS)
def test_labels_are_distinct_and_within_every_limit(names):
    shorten_name = NameShortener(names)
    for limit in range(6, 70):
        labels = {shorten_name(name, limit) for name in names}
        assert len(labels) == len(names)
        assert max(map(measure_width, labels)) <= limit


def test_differing_part_is_preserved_and_unrelated_names_are_unaffected():
    unrelated_name = "Vertragslaufzeit in Monaten (seit Erstabschluss)"
    shorten_name = NameShortener([*MONTH_NAMES, unrelated_name])
    assert list(map(shorten_name, MONTH_NAMES)) == [
        "Durchschnittliches…3 Monate (GB)",
        "Durchschnittliche…12 Monate (GB)",
    ]
    assert shorten_name(unrelated_name) == shorten_text(unrelated_name)
    assert shorten_text(MONTH_NAMES[1], 40).endswith("…12 Monate (GB)")


@pytest.mark.parametrize(
    ("url", "panels"),
    [
        ("train?step=0.update&level=3", ["tree"]),
        ("train?step=0.root&level=3", ["side"]),
        ("predict?at=why", ["pictures"]),
        ("importance?at=types", ["pictures"]),
        ("overview?at=map", ["pictures"]),
    ],
)
def test_scenes_distinguish_similar_long_names(url, panels):
    X = np.random.default_rng(0).integers(2, size=(40, 2)).astype(float)
    table = Dataset("upload", "Made", X, X @ [9.0, 7.0], tuple(map(Feature, MONTH_NAMES)), "y")
    text = RenderedScene(f"{url}&n_estimators=2&max_depth=2", table).get_text(*panels)
    assert {"3", "12"} <= set(re.findall(r"… ?(\d+) M", text))
