import pytest

from xgb_edu.analysis import train_lesson
from xgb_edu.analysis.url_settings import parse_setting, serialize_settings
from xgb_edu.data.builtin import load


def test_pruned_tree_has_prune_steps():
    timeline = train_lesson(load("dosage_regression"), {"gamma": 150, "n_estimators": 1}).timeline
    expected = "base 0.gradients 0.root 0.L 0.R 0.RL 0.RR 0.R.prune 0.root.prune 0.update"
    assert [step.address for step in timeline.steps] == expected.split()


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("1.L", "1.L"),
        ("1.LRLR", "1.L"),
        ("1.R.prune", "1.R"),
        ("0.update", "2.update"),
        ("99.root", "5.update"),
    ],
)
def test_missing_step_falls_back_to_nearest(address, expected):
    timeline = train_lesson(load("blobs"), {"max_depth": 1, "n_estimators": 2}).timeline
    assert timeline.steps[timeline.find_index(address)].address == expected


def test_settings_round_trip_through_url():
    settings = {
        "learning_rate": 0.05,
        "max_depth": 4,
        "gamma": 1e-7,
        "base_score": None,
        "objective": "reg:textbook",
    }
    assert {
        name: parse_setting(name, text) for name, text in serialize_settings(settings).items()
    } == settings


@pytest.mark.parametrize("text", ["", "nan", "inf", "-1", "2.5", "1e999", "9" * 5000, "auto", "501"])
def test_invalid_url_value_error_names_the_parameter(text):
    with pytest.raises(ValueError, match="n_estimators must be an integer from 1 to 500"):
        parse_setting("n_estimators", text)
