"""The differences among the XGBoost releases that the engine can reproduce."""

import sys
from contextlib import suppress
from functools import cache
from itertools import product
from typing import NamedTuple
lazy from importlib.metadata import distributions


class ReleaseRules(NamedTuple):
    # T* is 0 where H < min_child_weight, which can happen at a root.
    zeroes_weight_below_min_child_weight: bool
    alpha_in_bounded_score: bool  # a clipped or constrained node's score includes the L1 penalty
    uses_bounded_h: bool  # softmax, Poisson, gamma, Tweedie and pseudo-Huber use another h; see losses.py
    gain_floor: float  # a gain must exceed gain_floor + relative_gain_floor × the parent's score
    relative_gain_floor: float
    max_cat_to_onehot: int
    unregularized_category_order: bool  # categories are sorted by −G/H, without λ and α
    poisson_max_delta_step: float  # the default max_delta_step under count:poisson
    # scale_pos_weight applies beyond log loss, and the base score is then one Newton step from 0.
    newton_base_score: bool
    identical_gain_rounding: bool  # the release rounds a gain exactly as this engine does
    uses_first_sketch: bool  # `hist` computes its cuts by the rules of release 3.2; see sketch.py
    reseeds_each_column_draw: bool  # otherwise once per tree under `exact`, and once per run under `hist`
    skips_light_siblings: (
        bool  # `hist` draws no columns for two siblings that both have H < 2·min_child_weight
    )


_RULES_3_2 = ReleaseRules(
    zeroes_weight_below_min_child_weight=True,
    alpha_in_bounded_score=False,
    uses_bounded_h=False,
    gain_floor=1e-6,
    relative_gain_floor=0,
    max_cat_to_onehot=4,
    unregularized_category_order=False,
    poisson_max_delta_step=0.7,
    newton_base_score=True,
    identical_gain_rounding=True,
    uses_first_sketch=True,
    reseeds_each_column_draw=False,
    skips_light_siblings=False,
)
_RULES_3_3 = _RULES_3_2._replace(uses_first_sketch=False, reseeds_each_column_draw=True)
_RULES_3_4 = _RULES_3_3._replace(
    zeroes_weight_below_min_child_weight=False, alpha_in_bounded_score=True, identical_gain_rounding=False
)
_RULES_3_5 = _RULES_3_4._replace(
    uses_bounded_h=True,
    gain_floor=0,
    relative_gain_floor=2**-23,
    max_cat_to_onehot=2**31 - 1,
    unregularized_category_order=True,
    poisson_max_delta_step=0,
    newton_base_score=False,
    skips_light_siblings=True,
)
RELEASES = {"3.2": _RULES_3_2, "3.3": _RULES_3_3, "3.4": _RULES_3_4, "3.5": _RULES_3_5}
# The release of the built-in datasets, and of a link or lecture file that names none. Stored links depend on it.
BASE_RELEASE = "3.2"
_DISTRIBUTION_NAMES = ("xgboost", "xgboost-cpu", "xgboost-cu12", "xgboost-cu13")


def find_release(version: str) -> str:
    """Return the key of `RELEASES` whose rules a version such as "3.3.0" is assumed to follow."""
    major_minor = tuple(int(part) for part in version.split(".")[:2])
    return max((name for name in RELEASES if tuple(map(int, name.split("."))) <= major_minor), default="3.2")


@cache
def find_default_release() -> str:
    """Return the release of the installed XGBoost, or the newest one if none is installed.

    It reads the package metadata, in import order, because importing XGBoost is slow.
    """
    for directory, name in product(sys.path, _DISTRIBUTION_NAMES):
        for distribution in distributions(name=name, path=[directory]):
            with suppress(FileNotFoundError):  # An interrupted uninstall leaves a directory without METADATA.
                return find_release(distribution.version)
    return list(RELEASES)[-1]
