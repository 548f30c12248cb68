"""Estimate a model's parameters from its live configuration, its trees and the caller's overrides."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.constraints import parse_monotone_signs
from ..engine.losses import LOSSES, Loss
from ..engine.params import PARAM_SPECS, SAMPLING_RATES, Params
from ..engine.releases import find_release
from ..table_io.read_options import format_quoted_list
from . import param_recovery
from .saved_model import SavedModel

# The parameters that the trees can determine.
_RECOVERABLE_PARAMS = (*param_recovery.REGULARIZATION_PARAMS, "max_delta_step", "monotone_constraints")


class ParamEstimate(NamedTuple):
    params: Params
    constraints: dict[str, Any]  # recovered bounds on T*, which `params` does not include yet
    determined_names: set[str]  # the parameters that the trees determine
    live_names: set[str]  # the parameters that were read from a live model
    varying_rates: dict[int, float]  # η by tree index; empty if η is constant


def estimate_params(model: SavedModel, loss: Loss, overrides: Mapping[str, Any]) -> list[ParamEstimate]:
    """Return the estimates to try, the most probable first.

    A live model's parameters come first, but `set_params` or a callback may have changed them since training.
    """
    recovery = param_recovery.recover_regularization(model.trees)
    recovered_values, determined_names = dict(recovery.values), set(recovery.determined)
    rates = param_recovery.find_learning_rates(model.trees, recovery)
    varying_rates = rates if len(rates) > 1 else {}
    if varying_rates:
        recovered_values["learning_rate"] = min(next(iter(rates.values())), 1)
        determined_names.discard("learning_rate")
    nodes = np.concatenate([tree.arrays.nodes for tree in model.trees])
    depth, min_child_H = int(nodes["depth"].max()), nodes["H"][nodes["depth"] > 0].min(initial=np.inf)
    inferred_settings = {
        "objective": loss.name if loss.name in LOSSES else "reg:squarederror",
        "n_estimators": model.n_rounds,
        "max_depth": int(np.clip(depth, 1, PARAM_SPECS["max_depth"].high)),
        "min_child_weight": 1 if min_child_H >= 1 else 0,
        "release": find_release(model.version),
        "enable_categorical": bool(model.categories),
    }
    live_params = dict(model.live_params)
    if (
        0 < live_params.get("max_depth", 0) < depth
        or live_params.get("min_child_weight", 0) > 1.001 * min_child_H
    ):
        live_params = {}  # They cannot be those of training.
    structural_params = {
        name: value for name, value in live_params.items() if name not in _RECOVERABLE_PARAMS
    }

    params = Params.from_settings(
        {**inferred_settings, **structural_params, **model.settings, **recovered_values, **overrides}
    )
    constraints = param_recovery.recover_constraints(
        model.trees, params.reg_lambda, params.learning_rate, model.n_features
    )
    if varying_rates:  # The constraints are derived from leaf values divided by a single η.
        constraints = {}
    if recovery.has_alpha_in_gain and not constraints and not params.step_limit:
        constraints = {"monotone_constraints": "(0)"}  # This selects the bounded gain, but bounds nothing.
    explicit_names = {*model.settings, *overrides}
    constraints = {name: value for name, value in constraints.items() if name not in explicit_names}
    recovered = ParamEstimate(params, constraints, determined_names, set(structural_params), varying_rates)
    if varying_rates or not live_params.keys() >= set(param_recovery.REGULARIZATION_PARAMS):
        return [recovered]
    params = Params.from_settings({**inferred_settings, **live_params, **model.settings, **overrides})
    return [ParamEstimate(params, {}, determined_names, set(live_params), {}), recovered]


def describe_params(
    model: SavedModel,
    params: Params,
    estimate: ParamEstimate,
    overrides: Mapping[str, Any],
) -> tuple[str, ...]:
    varying_rates = estimate.varying_rates
    groups: dict[str, list[str]] = defaultdict(list)

    def add_note(name: str, text: str) -> None:
        is_determined = name in estimate.determined_names
        source = "Recovered from the trees" if is_determined else "Assumed, as the trees do not tell"
        if name in estimate.live_names:
            source = "Read from the model"
        groups["Given" if name in overrides else source].append(text)

    for name in ("learning_rate", "reg_lambda", "reg_alpha"):
        if name == "learning_rate" and varying_rates and name not in overrides:
            continue
        add_note(name, f"{PARAM_SPECS[name].symbol} = {getattr(params, name):g}")
    # The constraints are derived from the leaves' T*, so they are as certain as η.
    if params.max_delta_step and "max_delta_step" not in {**model.settings, **overrides}:
        add_note("learning_rate", f"max_delta_step = {params.max_delta_step}")
    signs = parse_monotone_signs(params.monotone_constraints, model.n_features)
    for sign, verb in ((1, "rise"), (-1, "fall")):
        if (signs == sign).any() and "monotone_constraints" not in overrides:
            features = _format_feature_names(model, np.flatnonzero(signs == sign))
            add_note("learning_rate", f"a monotone constraint to {verb} with {features}")
    for name in SAMPLING_RATES:
        if getattr(params, name) < 1:
            add_note(name, f"{name} = {getattr(params, name):g}")
    if params.is_sampled:
        add_note("random_state", f"random_state = {params.random_state}")
    notes = tuple(f"{source}: {', '.join(values)}." for source, values in groups.items())
    if not varying_rates:
        return notes
    examples = [
        f"{eta:g} in round {index // len(model.base_score) + 1}" for index, eta in varying_rates.items()
    ]
    listing = ", ".join(examples[:3])
    if len(examples) > 3:
        listing += ", …"
    return (*notes, f"η varies: {listing}. Leaf weights are shown for η = {params.learning_rate:g}.")


def _format_feature_names(model: SavedModel, features: NDArray) -> str:
    return format_quoted_list(
        (model.feature_names[index] if model.feature_names else f"x{index}" for index in features), 5
    )
