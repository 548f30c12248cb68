from dataclasses import replace

import numpy as np
import pytest

from xgb_edu.analysis import build_default_settings
from xgb_edu.analysis.url_settings import APP_LIMITS
from xgb_edu.data.builtin import load, load_datasets
from xgb_edu.data.dataset import Feature
from xgb_edu.training.cost import CostLimitError, check_cost


def test_cost_limit_error_suggests_sample_within_limits():
    X = np.zeros((200_000, 30), np.float32)
    large_dataset = replace(
        load("curve"), X=X, y=np.zeros(len(X)), features=tuple(Feature(str(i)) for i in range(30))
    )
    settings = build_default_settings(large_dataset) | {"n_estimators": 300, "max_depth": 6}
    with pytest.raises(CostLimitError, match="seconds") as error_info:
        check_cost(large_dataset, settings)
    check_cost(large_dataset.sample_rows(error_info.value.sample_size), settings)
    for dataset in load_datasets().values():
        check_cost(dataset, build_default_settings(dataset) | APP_LIMITS)
