"""Generate a script that trains a run's model with XGBoost, and the CSV file that it reads."""

import io
import json

import numpy as np

from ..engine.losses import LOSSES
from ..engine.params import DEFAULTS
from ..engine.record import TrainingRecord
from .installed import build_xgboost_settings, is_built_in, list_column_sampling_params, list_feature_types

ROWS_FILENAME, MODEL_FILENAME = "training_rows.csv", "trained_by_xgboost.json"
COLUMN_SAMPLING_NOTE = "XGBoost samples the same features as xgb_edu only on Linux."

_SCRIPT_TEMPLATE = '''"""Train with the real XGBoost, by the rules of the release that is installed."""

from pathlib import Path

import numpy as np
import xgboost

here = Path(__file__).parent
rows = here / "{rows_file}"
table = np.loadtxt(rows, "f4", delimiter=",", skiprows=1, ndmin=2)
{columns}
{objective}
{comment}settings = {{
{settings}}}
matrix = xgboost.DMatrix(X, y{extras})
booster = xgboost.train(settings, matrix, num_boost_round={rounds}{argument})
booster.save_model(here / "{model_file}")
print("Trained by XGBoost", xgboost.__version__, "(xgb_edu followed {release})")
print(booster.get_dump(with_stats=True)[0])
'''

_OBJECTIVE_TEMPLATE = """
# The library lacks this loss, so xgb_edu supplies its g and h.
import xgb_edu

loss = xgb_edu.train(X, y, {loss}, n_estimators=1).loss


def objective(margin, _):
    g, h = loss.gradients(y, margin.reshape(len(y), -1))
    return {result}

"""


def render_training_script(run: TrainingRecord) -> str:
    required_names = ("objective", "tree_method", "max_depth", "learning_rate")
    settings = {
        name: value
        for name, value in build_xgboost_settings(run).items()
        if name in required_names or value != DEFAULTS.get(name)
    }
    is_custom_loss = not is_built_in(run.loss)
    loss = f"{'objective' if run.loss.name in LOSSES else 'loss'}={run.loss.name!a}"
    is_weighted, feature_types = run.weights.train is not None, list_feature_types(run)
    result = "g * weight[:, None], h * weight[:, None]" if is_weighted else "g, h"
    columns = (
        "X, y, weight = table[:, :-2], table[:, -2], table[:, -1]"
        if is_weighted
        else "X, y = table[:, :-1], table[:, -1]"
    )
    matrix_arguments = ", weight=weight" if is_weighted else ""
    if feature_types:
        matrix_arguments += ", feature_types=types, enable_categorical=True"
        columns += (
            f"\ntypes = {json.dumps(feature_types)}  # c: the codes of categories, which only hist can split"
        )
    return _SCRIPT_TEMPLATE.format(
        columns=columns,
        extras=matrix_arguments,
        release=run.params.release,
        rows_file=ROWS_FILENAME,
        model_file=MODEL_FILENAME,
        objective=_OBJECTIVE_TEMPLATE.format(loss=loss, result=result) if is_custom_loss else "",
        comment=f"# {COLUMN_SAMPLING_NOTE}\n" if list_column_sampling_params(run) else "",
        settings="".join(f"    {name!r}: {value!r},\n" for name, value in settings.items()).replace("'", '"'),
        rounds=run.n_rounds,
        argument=", obj=objective" if is_custom_loss else "",
    )


def format_training_csv(run: TrainingRecord) -> str:
    """Return the encoded training rows as CSV. It has only numbers, so no cell can be a spreadsheet formula."""
    buffer = io.StringIO()
    weights = [] if run.weights.train is None else [run.weights.train]
    column_names = [*(f"f{feature}" for feature in range(run.n_features)), "y"]
    if weights:
        column_names.append("weight")
    header = ",".join(column_names)
    # Nine significant digits round-trip any float32.
    np.savetxt(buffer, np.column_stack([*run.train, *weights]), "%.9g", ",", header=header, comments="")
    return buffer.getvalue()
