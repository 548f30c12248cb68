"""Write the call of XGBoost's scikit-learn interface that trains a run's model."""

import json

from ..engine.params import DEFAULTS
from ..engine.record import TrainingRecord
from ..interop.installed import build_xgboost_settings, is_built_in

_ALWAYS_LISTED = ("learning_rate", "max_depth", "tree_method")
_IMPLIED_OBJECTIVES = ("reg:squarederror", "binary:logistic", "multi:softprob")


def format_estimator_call(run: TrainingRecord) -> str | None:
    """Return the call, or None if XGBoost lacks the loss. After early stopping, it has the best number of rounds."""
    if not is_built_in(run.loss):
        return None
    arguments = {"n_estimators": run.effective_round_count} | {
        name: value
        for name, value in build_xgboost_settings(run).items()
        if name in DEFAULTS and (name in _ALWAYS_LISTED or value != DEFAULTS[name])
    }
    if arguments.get("objective") in _IMPLIED_OBJECTIVES:
        del arguments["objective"]
    if arguments.get("max_delta_step") == 0 and run.params.objective != "count:poisson":
        del arguments["max_delta_step"]
    if run.categories:
        arguments["enable_categorical"] = True
    else:
        arguments.pop("max_cat_to_onehot", None)
    if run.params.is_sampled:
        arguments["random_state"] = run.params.random_state
    lines = [
        f"    {name}={value if isinstance(value, bool) else json.dumps(value)},\n"
        for name, value in arguments.items()
    ]
    return f"{'XGBRegressor' if run.loss.task == 'regression' else 'XGBClassifier'}(\n{''.join(lines)})"
