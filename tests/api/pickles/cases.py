"""The runs in the fixtures. This module uses only the documented API, so that every release can import it."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import xgboost
from numpy.typing import NDArray

import xgb_edu
from xgb_edu import Run
from xgb_edu.engine.losses import Loss

NODE_FIELD_COUNT = 14  # those of version 1; `drawn_features` covers the later `feature_mask`
ROW_COUNT = 24
_INDICES = np.arange(ROW_COUNT)
X = np.column_stack([_INDICES * 7 % 24 / 4, np.where(_INDICES % 5, _INDICES * 5 % 11, np.nan)])
CODES = _INDICES % 4
Y = X[:, 0] + np.array([0, 6, 1, 4])[CODES] + 1
LABELS = np.where(Y > 6, "high", "low")
WEIGHTS = 1.0 + _INDICES % 3
TABLE = pd.DataFrame(
    {
        "dose": X[:, 0],
        "town": np.array(["Ayr", "Ely", "Rye", "Ulm"])[CODES],
        "flag": _INDICES % 3 == 0,
        7: X[:, 1],
    }
).set_axis(_INDICES + 100)
POLARS_TABLE = pl.DataFrame({"dose": X[:, 0], "town": TABLE["town"].tolist()})
DIGIT_NAMES, NON_ASCII_NAMES = ["1", "2", "3", "4"], ["Köln", "Zürich", "大阪", "東京都"]


class ScaledSquaredError(Loss):
    name = "scaled squared error"

    def __init__(self, scale: float) -> None:
        self.scale = scale

    def value(self, y: NDArray, margin: NDArray) -> NDArray:
        return self.scale * (y - margin[:, 0]) ** 2 / 2

    def gradients(self, y: NDArray, margin: NDArray) -> tuple[NDArray, NDArray]:
        return self.scale * (margin - y[:, None]), np.full_like(margin, self.scale)


def build_category_table(names: list[str]) -> pd.DataFrame:
    return pd.DataFrame({"town": pd.Categorical.from_codes(CODES, names), "dose": X[:, 0]})


CATEGORY_TABLE = build_category_table(["Ulm", "Ayr", "Rye", "Ely"])
NON_ASCII_TABLE = build_category_table(NON_ASCII_NAMES)


def train_run(features: Any, y: Any = Y, **settings: Any) -> Run:
    return xgb_edu.train(features, y, **{"n_estimators": 2, "max_depth": 2, "min_child_weight": 0} | settings)


def train_booster(features: Any, y: Any = Y, **settings: Any) -> xgboost.Booster:
    matrix = xgboost.DMatrix(features, y, enable_categorical=True)
    return xgboost.train({"max_depth": 2, "nthread": 1} | settings, matrix, 2)


def open_early_stopped_model(features: Any) -> Run:
    model = xgboost.XGBRegressor(n_estimators=9, max_depth=2, early_stopping_rounds=1, missing=3.0, n_jobs=1)
    model.fit(features, Y, sample_weight=WEIGHTS, eval_set=[(features, -Y)], verbose=False)
    return xgb_edu.from_xgboost(model, features, Y, WEIGHTS)


def build_model_file(names: list[str]) -> bytes:
    """Return a file of XGBoost 3.2, which truncates non-ASCII `names`, or of 3.0 if there are no names."""
    document = json.loads(train_booster(CATEGORY_TABLE).save_raw("json"))
    document["version"] = [3, 2 if names else 0, 0]
    model = document["learner"]["gradient_booster"]["model"]
    del model["cats"]
    if names:
        offsets = np.cumsum([0, *map(len, names)]).tolist()
        entry = {"offsets": offsets, "values": list("".join(names).encode()[: offsets[-1]])}
        model["cats"] = {"enc": [entry, {"offsets": [], "values": []}]}
    return json.dumps(document).encode()


# By name: the features to predict from, and a function of them that creates the run.
CASES: dict[str, tuple[Any, Callable[[Any], Run]]] = {
    "array": (X, lambda data: train_run(data, gamma=20, max_depth=3)),
    "dataframe": (TABLE, lambda data: train_run(data, pd.Series(LABELS, name="level"))),
    "polars": (POLARS_TABLE, train_run),
    "categories": (build_category_table(DIGIT_NAMES), lambda data: train_run(data, enable_categorical=True)),
    "text_categories": (
        CATEGORY_TABLE,
        lambda data: train_run(data, enable_categorical=True, tree_method="hist"),
    ),
    "hist_cuts": (X, lambda data: train_run(data, tree_method="hist", cuts=[[-1, 2, 4, 9], [-1, 5, 20]])),
    "multiclass": (
        X,
        lambda data: train_run(data, np.array(list("abcb"))[CODES], release="3.5", max_depth=1),
    ),
    "early_stopping": (
        X,
        lambda data: train_run(data, eval_set=(data, Y[::-1]), n_estimators=30, early_stopping_rounds=1),
    ),
    "weights": (X, lambda data: train_run(data, LABELS, sample_weight=WEIGHTS, scale_pos_weight=2)),
    "sampling": (
        TABLE,
        lambda data: train_run(
            data, subsample=0.7, colsample_bytree=0.8, colsample_bynode=0.6, random_state=3
        ),
    ),
    "constraints": (
        X,
        lambda data: train_run(data, monotone_constraints="(1,-1)", interaction_constraints="[[0],[1]]"),
    ),
    "forced": (X, lambda data: train_run(data, forced={(0, ""): (1, 4.5, "left"), (9, ""): (0, 1.0)})),
    "logistic_regression": (X, lambda data: train_run(data, Y / 20, objective="reg:logistic")),
    "tweedie": (X, lambda data: train_run(data, objective="reg:tweedie", tweedie_variance_power=1.2)),
    "typed_loss": (X, lambda data: train_run(data, loss="sqrt(1 + (y - m)^2) - 1")),
    "custom_loss": (X, lambda data: train_run(data, loss=ScaledSquaredError(3))),
    "opened": (CATEGORY_TABLE, lambda data: xgb_edu.from_xgboost(train_booster(data), data, Y)),
    "opened_exact": (X, lambda data: xgb_edu.from_xgboost(train_booster(data, tree_method="exact"), data, Y)),
    "opened_early_stopping": (X, open_early_stopped_model),
    "opened_without_table": (CATEGORY_TABLE, lambda data: xgb_edu.from_xgboost(train_booster(data))),
    "opened_unnamed": (CATEGORY_TABLE, lambda data: xgb_edu.from_xgboost(build_model_file([]))),
    "opened_absolute_error": (
        CATEGORY_TABLE,
        lambda data: xgb_edu.from_xgboost(train_booster(data, objective="reg:absoluteerror")),
    ),
    "opened_cox": (X, lambda data: xgb_edu.from_xgboost(train_booster(data, objective="survival:cox"))),
    "truncated": (
        NON_ASCII_TABLE,
        lambda data: xgb_edu.from_xgboost(build_model_file(NON_ASCII_NAMES), data, Y),
    ),
    "truncated_without_table": (
        NON_ASCII_TABLE,
        lambda data: xgb_edu.from_xgboost(build_model_file(NON_ASCII_NAMES)),
    ),
}
# Together these hold every section of the state, from version 2 on, except the samples.
VERSIONED_CASES = (
    *("dataframe", "text_categories", "early_stopping", "forced", "weights", "tweedie", "typed_loss"),
    *("custom_loss", "opened", "opened_cox", "opened_absolute_error", "truncated_without_table"),
)


def to_builtins(value: Any) -> Any:
    """Convert `value` to JSON types."""
    if hasattr(value, "codes"):  # the threshold of a categorical split
        return [float(value), list(value.codes)]
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if hasattr(value, "items"):
        return {str(key): to_builtins(item) for key, item in value.items()}
    if isinstance(value, frozenset):
        return sorted(value)
    return [to_builtins(item) for item in value] if isinstance(value, list | tuple) else value


def record_values(run: Run, features: Any) -> dict[str, Any]:
    """Return the values of the documented attributes and methods."""
    attribute_names = (
        *(
            "feature_names",
            "classes",
            "category_codes",
            "train",
            "held_out",
            "n_rounds",
            "n_outputs",
            "n_features",
        ),
        *(
            "base_score",
            "base_margin",
            "margins",
            "held_out_margins",
            "g",
            "h",
            "train_loss",
            "held_out_loss",
        ),
        *("best_round", "unapplied"),
    )
    params_repr = repr(run.params).replace(" eval_metric=None,", "")  # The fixtures predate this parameter.
    values = {name: getattr(run, name) for name in attribute_names} | {
        "repr": [repr(run), params_repr, *map(repr, run.trees)],
        "nodes": [{path: node[:NODE_FIELD_COUNT] for path, node in tree.nodes.items()} for tree in run.trees],
        "predict": [run.predict(features), run.predict(features, output_margin=True, rounds=1)],
        "predict_labels": run.predict_labels(features) if run.classes else None,
        "contributions": run.contributions(features),
        "importance": run.importance_table(),
        "trend": [run.trend(feature) for feature in range(run.n_features)],
        "origin": run.origin
        and [str(run.origin), run.origin.agrees, run.origin.differing, run.origin.rivals],
    }
    if run.origin is None or run.origin.has_gradients:
        tree = len(run.trees) - 1
        path = run.trees[tree].splits[-1].path
        sweep, table = run.sweep(tree, path, 0), run.gradient_table(tree)
        values |= {
            "gradients": run.gradients(tree),
            "rows": [run.rows(tree, path), run.drawn_rows(tree)],
            "features": [
                run.drawn_features(tree),
                run.drawn_features(tree, path),
                run.used_features(tree, path),
            ],
            "rules": run.rules(tree, path),
            "sweep": [sweep.threshold, sweep.G_left, sweep.H_left, sweep.gain],
            "feature_gains": run.feature_gains(tree, path),
            "histogram": run.histogram(tree, path, 0),
            "gradient_table": [table.index, table["g"]],
            "candidate_table": run.candidate_table(tree, path)["gain"],
        }
    return to_builtins(values)
