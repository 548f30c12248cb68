"""Serialize settings as URL query values, and parse them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from ..engine.errors import InputError
from ..engine.forced_splits import ForcedSplits
from ..engine.params import DEFAULTS, ParameterSpec, get_param_spec
from .timeline import format_node_address

AUTO = "auto"  # represents None
# These limits prevent a URL from exhausting the server.
APP_LIMITS = {"n_estimators": 500, "max_depth": 12, "max_leaves": 256, "n_jobs": 8}
CONSTRAINT_NAMES = ("monotone_constraints", "interaction_constraints")  # They refer to features by index.
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_FORCED_SPLIT_PATTERN = re.compile(
    r"([0-9]{1,6})\.(root|[LR]{1,256})_([0-9]{1,6})"
    r"_(-?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]{1,2})?)(?:_(left|right))?"
)


@cache
def build_app_spec(name: str) -> ParameterSpec:
    spec = get_param_spec(name)
    return replace(spec, high=APP_LIMITS.get(name, spec.high))


def parse_forced_splits(text: str) -> ForcedSplits:
    """Parse text such as `0.L_1_2.5,3.root_0_7`. Each entry has a node address, a feature index and a threshold."""
    forced: dict[Any, Any] = {}
    for entry in text.split(","):
        if not (match := _FORCED_SPLIT_PATTERN.fullmatch(entry)):
            raise InputError(
                f"forced must look like 0.L_1_2.5 (step, feature, threshold); got {entry!r:.40}."
            )
        tree, path, feature, threshold, *side = filter(None, match.groups())
        forced[int(tree), path.removeprefix("root")] = int(feature), float(threshold), *side
    return forced


def parse_setting(name: str, text: str) -> Any:
    if name == "forced":
        return parse_forced_splits(text)
    if name == "loss":
        return text  # Training validates the formula.
    spec = build_app_spec(name)
    if text == AUTO and DEFAULTS[name] is None:
        return None
    if spec.kind is bool:
        return spec.validate_value(name, _BOOLEANS.get(text.lower(), text))
    try:
        value = text if spec.kind is str else int(text) if text.isdecimal() else float(text)
    except ValueError:
        value = text
    return spec.validate_value(name, value)


def _format_setting(name: str, value: Any) -> str:
    if name == "forced":
        return ",".join(
            "_".join([format_node_address(*address), str(feature), f"{threshold:.9g}", *side])
            for address, (feature, threshold, *side) in value.items()
        )
    if value is None:
        return AUTO
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def serialize_settings(settings: Mapping[str, Any]) -> dict[str, str]:
    return {name: _format_setting(name, value) for name, value in settings.items()}
