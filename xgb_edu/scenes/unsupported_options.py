"""Options that invalidate the basic formulas. A scene lists those it rejects in `Scene.unsupported_options`."""

from collections.abc import Iterable

from ..analysis.url_settings import serialize_settings
from ..data.dataset import Dataset
from ..engine.params import DEFAULTS, Params
from ..formatting.names import shorten_text
from ..formatting.numbers import format_exact
from .context import SceneContext
from .scene import ActiveOption, Link, UnsupportedDataError, UnsupportedOption
from .url_state import build_navigation


def _detect_weights(_: Params, dataset: Dataset) -> ActiveOption | None:
    source = f" from “{shorten_text(dataset.weight_column)}”" if dataset.weight_column else ""
    return (
        None
        if dataset.weights is None
        else ActiveOption(f"Sample weights{source} multiply each g and h.", {})
    )


def _detect_clipping(params: Params, _: Dataset) -> ActiveOption | None:
    if not params.step_limit:
        return None
    default_note = f", the default for {params.objective}" if params.max_delta_step is None else ""
    return ActiveOption(
        f"Leaf weights are clipped by max_delta_step = {format_exact(params.step_limit)}{default_note}.",
        {"max_delta_step": 0},
    )


def _detect_categories(params: Params, dataset: Dataset) -> ActiveOption | None:
    is_active = params.enable_categorical and any(
        feature.codes for feature in dataset.encode_categories(True).features
    )
    effect = (
        "With enable_categorical, a categorical feature is split by sets of categories, not at a threshold."
    )
    return ActiveOption(effect, {"enable_categorical": False}) if is_active else None


def _detect_bounded_h(params: Params, _: Dataset) -> ActiveOption | None:
    effect = f"With release = {params.release}, softmax uses the Hessian h = |p − y|."
    return (
        ActiveOption(effect, {"release": DEFAULTS["release"]})
        if params.release_rules.uses_bounded_h
        else None
    )


def _define_option(name: str, effect: str, explaining_scene: str) -> UnsupportedOption:
    def detect_option(params: Params, _: Dataset) -> ActiveOption | None:
        if getattr(params, name) == DEFAULTS[name]:
            return None
        return ActiveOption(f"{name} {effect}.", {name: DEFAULTS[name]})

    return UnsupportedOption(detect_option, explaining_scene)


WEIGHTS = UnsupportedOption(_detect_weights, "weights")
SCALE_POS_WEIGHT = _define_option("scale_pos_weight", "multiplies g and h where y is 1", "rare-class")
CLIPPING = UnsupportedOption(_detect_clipping, "clipping")
MONOTONE = _define_option(
    "monotone_constraints", "excludes some candidate splits and bounds the leaf weights", "monotone"
)
INTERACTION = _define_option("interaction_constraints", "excludes some features at a node", "interaction")
CATEGORIES = UnsupportedOption(_detect_categories, "categories")
BOUNDED_H = UnsupportedOption(_detect_bounded_h)

ROW_WEIGHT_OPTIONS = (WEIGHTS, SCALE_POS_WEIGHT)
LEAF_BOUND_OPTIONS = (CLIPPING, MONOTONE)


def reject_options(context: SceneContext, options: Iterable[UnsupportedOption]) -> None:
    """Raise UnsupportedDataError if any of `options` is active, with links that disable and explain them."""
    state = context.state
    if state.overrides:
        _ = state.lesson  # Training discards the invalid overrides.
    params = Params.from_settings({name: value for name, value in state.settings.items() if name in DEFAULTS})
    active_options = {
        option: active_option for option in options if (active_option := option.detect(params, state.dataset))
    }
    if not active_options:
        return
    context.uses_data = context.uses_settings = True
    neutral_settings = {
        name: value
        for active_option in active_options.values()
        for name, value in active_option.neutral_settings.items()
    }
    neutral_settings = {} if state.has_model else neutral_settings  # A loaded model cannot be retrained.
    explaining_scene = next(iter(active_options)).explaining_scene
    links = []
    if neutral_settings:
        navigation = build_navigation(**serialize_settings(neutral_settings))
        links.append(Link(f"Show it without {' and '.join(neutral_settings)}", navigation))
    if explaining_scene:
        links.append(Link("See how this option works", build_navigation("options", at=explaining_scene)))
    effects = " ".join(active_option.effect for active_option in active_options.values())
    raise UnsupportedDataError(f"{effects} This scene teaches the case without such options.", links)
