"""The one table of parameters. Validation, widgets, links, flags and docs all read it."""

import difflib
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from numbers import Real
from typing import Any

from .errors import InputError
from .formulas import compute_min_gain
from .losses import LOSSES
from .metrics import METRIC_NAMES, METRIC_PATTERN
from .node_params import NodeParams, round_to_float32
from .releases import BASE_RELEASE, RELEASES, ReleaseRules

MAX_VALUE = 1e12  # of a target or a parameter: G² must still fit in a float32
_GROUP_PATTERN = r"\[(0|[1-9][0-9]{0,5})(,(0|[1-9][0-9]{0,5}))*\]"
SAMPLING_RATES = ("subsample", "colsample_bytree", "colsample_bylevel", "colsample_bynode")
FRACTION_LIMITS = {"high": 1, "excludes_low": True}


@dataclass(frozen=True)
class ParameterSpec:
    """What one parameter means and which values it takes."""

    kind: type
    help: str
    symbol: str = ""
    low: float = 0
    high: float = MAX_VALUE
    excludes_low: bool = False  # the lower bound itself is not allowed
    choices: tuple[str, ...] = ()
    pattern: str = ""  # for other text
    example: str = ""

    def validate_value(self, name: str, value: object) -> Any:
        """Return `value` converted to the parameter's type. Raise `InputError` if it is invalid."""
        if self.kind is bool or self.pattern:
            normalized_value = re.sub(r"\s|,(?=\s*[\])])", "", value) if isinstance(value, str) else value
            if not (
                normalized_value in (True, False)
                if self.kind is bool
                else re.fullmatch(self.pattern, str(normalized_value))
            ):
                raise InputError(f"{name} must be {self.describe_range()}; got {value!r:.40}.")
            return self.kind(normalized_value)
        if self.choices:
            if not isinstance(value, str) or value not in self.choices:
                raise InputError(f"{name} must be one of {', '.join(self.choices)}; got {value!r:.40}.")
            return value
        number: Any = value if isinstance(value, Real) and not isinstance(value, bool) else math.nan
        in_range = self.low <= number <= self.high and not (self.excludes_low and number == self.low)
        if not in_range or (self.kind is int and number != int(number)):
            raise InputError(f"{name} must be {self.describe_range()}; got {value!r:.40}.")
        return self.kind(number)

    def describe_range(self) -> str:
        if self.kind is bool or self.pattern:
            return f"text such as {self.example}" if self.pattern else "True or False"
        if self.choices:
            return ", ".join(self.choices)
        noun = "an integer" if self.kind is int else "a number"
        if self.excludes_low:
            return f"{noun} above {self.low:g} and at most {self.high:g}"
        return f"{noun} from {self.low:.10g} to {self.high:.10g}"


def _define_param(default: object, kind: type, help: str, **limits: Any) -> Any:
    return field(default=default, metadata={"spec": ParameterSpec(kind, help, **limits)})


@dataclass(frozen=True)
class Params:
    """Names, units and defaults are those of XGBoost's scikit-learn interface, but `exact` is the default."""

    objective: str = _define_param("reg:squarederror", str, "The loss to minimize.", choices=tuple(LOSSES))
    n_estimators: int = _define_param(100, int, "The number of boosting rounds.", low=1, high=10_000)
    learning_rate: float = _define_param(
        0.3, float, "The learning rate (shrinkage), which multiplies every leaf weight.", symbol="η", high=1
    )
    max_depth: int = _define_param(
        6, int, "The maximum depth of a tree. With 0, only max_leaves limits the tree.", high=64
    )
    reg_lambda: float = _define_param(
        1.0, float, "L2 regularization, which shrinks every leaf weight toward zero.", symbol="λ"
    )
    gamma: float = _define_param(
        0.0,
        float,
        "The minimum gain, as XGBoost reports it, for a split to be kept. It is twice the paper's γ.",
        symbol="2γ",
    )
    min_child_weight: float = _define_param(
        1.0, float, "The minimum sum of Hessians, H, in each child of a split."
    )
    reg_alpha: float = _define_param(
        0.0, float, "L1 regularization, which moves the sum of gradients, G, toward zero by α.", symbol="α"
    )
    base_score: float | tuple[float, ...] | None = _define_param(
        None,
        float,
        "The initial prediction, before any tree. If empty, it is estimated from the target.",
        low=-MAX_VALUE,
    )
    tree_method: str = _define_param(
        "exact",
        str,
        "Evaluate every threshold (exact), or only the edges of histogram bins (hist).",
        choices=("exact", "hist"),
    )
    max_bin: int = _define_param(
        256, int, "The maximum number of bins per feature for hist.", low=2, high=4096
    )
    grow_policy: str = _define_param(
        "depthwise",
        str,
        "Split nodes level by level (depthwise), or highest gain first (lossguide).",
        choices=("depthwise", "lossguide"),
    )
    max_leaves: int = _define_param(
        0, int, "The maximum number of leaves in a tree. 0 means no limit.", high=4096
    )
    subsample: float = _define_param(
        1.0, float, "The probability that a row is sampled for a tree.", **FRACTION_LIMITS
    )
    colsample_bytree: float = _define_param(
        1.0, float, "The fraction of the features sampled for each tree.", **FRACTION_LIMITS
    )
    colsample_bylevel: float = _define_param(
        1.0, float, "The fraction of a tree's features sampled for each level.", **FRACTION_LIMITS
    )
    colsample_bynode: float = _define_param(
        1.0, float, "The fraction of a level's features sampled for each node.", **FRACTION_LIMITS
    )
    random_state: int = _define_param(
        0, int, "The random seed for subsampling rows and features.", high=2**32 - 1
    )
    n_jobs: int = _define_param(
        1, int, "The number of threads that scan the features. It does not change the trees.", low=1, high=64
    )
    early_stopping_rounds: int | None = _define_param(
        None,
        int,
        "Stop after this many rounds without a better eval_metric on the validation set.",
        low=1,
        high=10_000,
    )
    eval_metric: str | None = _define_param(
        None,
        str,
        "The validation metric that selects the best round. "
        "If empty, it is the mean loss (rmse for reg:logistic).",
        pattern=METRIC_PATTERN,
        example=f"{', '.join(METRIC_NAMES)} or error@0.7",
    )
    scale_pos_weight: float = _define_param(
        1.0, float, "Multiplies the sample weight of each row whose target is 1."
    )
    max_delta_step: float | None = _define_param(
        None,
        float,
        "The maximum absolute leaf weight. 0 means no limit. If empty, it is 0.7 for count:poisson and otherwise 0.",
    )
    monotone_constraints: str | None = _define_param(
        None,
        str,
        "For each feature: 1 if the prediction may only rise with it, -1 if only fall, or 0.",
        pattern=r"\((-1|0|1)(,(-1|0|1))*\)",
        example="(1,0,-1)",
    )
    interaction_constraints: str | None = _define_param(
        None,
        str,
        "Groups of features, by index, that may appear together on a path through a tree.",
        pattern=rf"\[{_GROUP_PATTERN}(,{_GROUP_PATTERN})*\]",
        example="[[0,1],[2,3]]",
    )
    enable_categorical: bool = _define_param(
        False, bool, "Split a categorical feature by sets of categories instead of one-hot encoding it."
    )
    max_cat_to_onehot: int | None = _define_param(
        None,
        int,
        "With fewer categories than this, a split separates one category from the rest. "
        "If empty, it is 4 (no limit in release 3.5).",
        low=1,
        high=2**31 - 1,
    )
    max_cat_threshold: int = _define_param(
        64,
        int,
        "A scan over sorted categories stops before it has moved this many categories to one side.",
        low=1,
        high=2**31 - 1,
    )
    huber_slope: float = _define_param(
        1.0,
        float,
        "The size of residual at which the pseudo-Huber loss changes from quadratic to linear.",
        excludes_low=True,
    )
    tweedie_variance_power: float = _define_param(
        1.5,
        float,
        "The Tweedie power ρ. The distribution is close to Poisson near 1 and close to gamma near 2.",
        low=1,
        high=1.999,
    )
    release: str = _define_param(
        BASE_RELEASE, str, "The release of XGBoost whose rules are followed.", choices=tuple(RELEASES)
    )

    @cached_property
    def release_rules(self) -> ReleaseRules:
        return RELEASES[self.release]

    @property
    def step_limit(self) -> float:
        default_limit = (
            self.release_rules.poisson_max_delta_step if self.objective == "count:poisson" else 0.0
        )
        return round_to_float32(default_limit if self.max_delta_step is None else self.max_delta_step)

    @property
    def one_hot_limit(self) -> int:
        return self.max_cat_to_onehot or self.release_rules.max_cat_to_onehot

    def compute_min_gain(self, parent_score: float) -> float:
        """Return the value that a gain must exceed to count as positive."""
        rules = self.release_rules
        return compute_min_gain(parent_score, round_to_float32(rules.gain_floor), rules.relative_gain_floor)

    @property
    def samples_node_features(self) -> bool:
        return min(self.colsample_bylevel, self.colsample_bynode) < 1

    @property
    def is_sampled(self) -> bool:
        return any(getattr(self, name) < 1 for name in SAMPLING_RATES)

    def remove_sampling(self) -> Params:
        rates: dict[str, Any] = dict.fromkeys(SAMPLING_RATES, 1)
        return replace(self, **rates)

    @property
    def category_params(self) -> NodeParams:
        """The node parameters of the T* by which categories are sorted. Monotone constraints do not bound it."""
        if self.release_rules.unregularized_category_order:
            return self.root_params._replace(reg_lambda=0.0, reg_alpha=0.0, bounded=False)
        return self.root_params

    @cached_property
    def root_params(self) -> NodeParams:
        """The node parameters of a root, before any monotone constraint bounds T*."""
        reg_alpha = round_to_float32(self.reg_alpha)
        min_child_weight = round_to_float32(self.min_child_weight)
        limit, release_rules = self.step_limit or math.inf, self.release_rules
        return NodeParams(
            reg_lambda=round_to_float32(self.reg_lambda),
            reg_alpha=reg_alpha,
            min_child_weight=min_child_weight,
            gamma=round_to_float32(self.gamma),
            learning_rate=round_to_float32(self.learning_rate),
            min_H=min_child_weight if release_rules.zeroes_weight_below_min_child_weight else 0.0,
            bounded=bool(self.step_limit or self.monotone_constraints),
            lower=-limit,
            upper=limit,
            bounded_alpha=reg_alpha if release_rules.alpha_in_bounded_score else 0.0,
        )

    def __post_init__(self) -> None:
        for name, spec in PARAM_SPECS.items():
            value = getattr(self, name)
            if name == "base_score" and isinstance(value, list | tuple):  # one value, or one for each class
                scores = tuple(spec.validate_value(name, score) for score in value)
                object.__setattr__(self, name, scores[0] if len(scores) == 1 else scores)
            elif value is not None or DEFAULTS[name] is not None:
                object.__setattr__(self, name, spec.validate_value(name, value))
        if self.max_depth == self.max_leaves == 0:
            raise InputError("max_depth=0 means no limit on depth, so it needs a max_leaves above 0.")

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Params:
        for name in settings:
            get_param_spec(name)
        return cls(**settings)


PARAM_SPECS: dict[str, ParameterSpec] = {
    param_field.name: param_field.metadata["spec"] for param_field in fields(Params)
}
DEFAULTS: dict[str, Any] = {param_field.name: param_field.default for param_field in fields(Params)}
NATIVE_ALIASES = {  # the names in `xgboost.train`, where they differ
    "learning_rate": "eta",
    "n_estimators": "num_boost_round",
    "reg_lambda": "lambda",
    "reg_alpha": "alpha",
    "gamma": "min_split_loss",
    "random_state": "seed",
    "n_jobs": "nthread",
}
_NATIVE_API_NAMES = {alias: name for name, alias in NATIVE_ALIASES.items()}


_UNSUPPORTED_PARAMS = (
    "booster",
    "num_parallel_tree",
    "sampling_method",
    "multi_strategy",
    "feature_weights",
    "base_margin",
    "callbacks",
    "quantile_alpha",
    "rate_drop",
    "updater",
    "process_type",
)


def get_param_spec(name: str) -> ParameterSpec:
    if name in PARAM_SPECS:
        return PARAM_SPECS[name]
    if name in _UNSUPPORTED_PARAMS:
        raise InputError(f"{name} is an option of XGBoost that xgb_edu lacks.")
    close_matches = difflib.get_close_matches(_NATIVE_API_NAMES.get(name, name), PARAM_SPECS, n=1)
    hint = (
        f"Did you mean {close_matches[0]}?"
        if close_matches
        else f"The parameters are {', '.join(PARAM_SPECS)}."
    )
    raise InputError(f"Unknown parameter {name!r:.40}. {hint}")
