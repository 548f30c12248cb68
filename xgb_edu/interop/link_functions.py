"""The link functions of XGBoost's objectives for which the engine has no gradients."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.errors import InputError
from ..engine.losses import LogLink

MIN_EXPECTILE_GAP = 1e-6
FIRST_SORTING_VERSION = (3, 4)  # from this release on, each row's quantiles are sorted


def _return_unchanged(values: NDArray) -> NDArray:
    return values


class LinkFunction(NamedTuple):
    """`transform` maps margins (rows, outputs) to predictions. `invert` maps base_score (outputs,) to margins."""

    transform: Callable[[NDArray], NDArray] = _return_unchanged
    invert: Callable[[NDArray], NDArray] = _return_unchanged
    latex: str = ""


def _accumulate_expectiles(margin: NDArray) -> NDArray:
    gaps = MIN_EXPECTILE_GAP + np.logaddexp(0, margin[:, 1:])
    return np.cumsum(np.hstack([margin[:, :1], gaps]), axis=1)


def _invert_expectiles(base_score: NDArray) -> NDArray:
    gaps = np.maximum(np.diff(base_score) - MIN_EXPECTILE_GAP, MIN_EXPECTILE_GAP)
    return np.concatenate([base_score[:1], gaps + np.log(-np.expm1(-gaps))])


def _invert_log1p(base_score: NDArray) -> NDArray:
    if not (base_score > -1).all():
        raise InputError(f"base_score must be above -1 for reg:squaredlog1perror; got {base_score.min():g}.")
    return np.log1p(base_score)


def _invert_exp(base_score: NDArray) -> NDArray:
    if not (base_score > 0).all():
        raise InputError(f"base_score must be above 0 for a survival objective; got {base_score.min():g}.")
    return np.log(base_score)


IDENTITY_LINK = LinkFunction()
LINKS = {
    "binary:hinge": LinkFunction(lambda margin: (margin > 0).astype(margin.dtype)),
    "binary:logitraw": IDENTITY_LINK,
    "rank:map": IDENTITY_LINK,
    "rank:ndcg": IDENTITY_LINK,
    "rank:pairwise": IDENTITY_LINK,
    "reg:absoluteerror": IDENTITY_LINK,
    "reg:expectileerror": LinkFunction(_accumulate_expectiles, _invert_expectiles),
    "reg:normal": IDENTITY_LINK,  # the mean and the log variance
    "reg:quantileerror": LinkFunction(lambda margin: np.sort(margin, axis=1)),
    "reg:squaredlog1perror": LinkFunction(np.expm1, _invert_log1p, r"e^{\hat{y}} - 1"),
    "reg:squaredlogerror": IDENTITY_LINK,
    "survival:aft": LinkFunction(np.exp, _invert_exp, LogLink.link_latex),
    "survival:cox": LinkFunction(np.exp, _invert_exp, LogLink.link_latex),
}


def get_link(objective: str, version: tuple[int, ...]) -> LinkFunction:
    """Return the link that the release `version` applies. An unknown objective raises InputError."""
    if objective not in LINKS:
        raise InputError(
            f"This model's objective, {objective!r}, is unknown to xgb_edu, so its predictions cannot be computed."
        )
    if objective == "reg:quantileerror" and version < FIRST_SORTING_VERSION:
        return IDENTITY_LINK
    return LINKS[objective]
