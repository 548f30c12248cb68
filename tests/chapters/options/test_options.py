"""Tests of the scenes on training options against hand calculations."""

import pytest

from tests.rendered_scene import RenderedScene


@pytest.mark.parametrize(
    ("query", "claims"),
    [
        # (500 + 600 + 4 × 900 + 800) / 7
        ("weights&weights.weight=4", ["predicts 785.7", "4 times, with no weight, also gives 785.7"]),
        ("rare-class&rare-class.scale=1", ["the model predicts 10%", "model is calibrated"]),
        ("rare-class&rare-class.scale=20", ["the model predicts 69%", "not calibrated"]),  # 200 / 290
        (
            "clipping",
            ["A leaf weight of 9.474", "from 15.2 to 32.7", "Clipped to 2"],
        ),  # 4.5 / (10 × 0.05 × 0.95)
        ("clipping&clipping.p=0.3", ["A leaf weight of 0.9524", "within the limit"]),
        # 600² / 7 + 600², and 400² / 2 + 400² / 6
        ("monotone", ["rejected. Its gain is 411,429", "threshold, 45, has a gain of 106,667"]),
        ("monotone&monotone.threshold=35", ["is allowed"]),
        ("bounds", ["would be −400. That weight is clipped to 0"]),
        ("bounds&bounds.rent=1300", ["would be +300. That weight is within the bound"]),
        ("interaction", ["alone"]),
        ("interaction&interaction.groups=all", ["A or B or C"]),
        # 7 rows with a mean of 9000 / 7, and 8 with a mean of 5900 / 8
        ("categories", ["gain of 1,122,012, which equals the best gain of all 31 ways"]),
        ("categories&categories.order=names", ["less than the best"]),
        ("categories&notation=paper", ["gain of 561,006 (XGBoost reports 1,122,012)"]),
        ("poisson", ["2.014 times"]),  # e^0.7
        ("poisson&poisson.release=3.5", ["from 0.75 to 1.25 times"]),  # (2 × 4 + y) / 3 / 4, for y = 1 and 7
    ],
)
def test_scene_text_matches_hand_calculation(query, claims):
    text = RenderedScene(f"options?at={query}").get_text("words")
    assert [claim for claim in claims if claim not in text] == [], text
