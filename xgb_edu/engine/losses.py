"""Each loss with its two derivatives, its link and its starting margin.

A margin is a raw sum of trees; a prediction has been through the link. `y` has shape (rows,), while
margins, g and h have shape (rows, outputs): one output, or one for each class under softmax.
"""

import copy
import re
from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .releases import RELEASES

MIN_H = 1e-16  # XGBoost's lower bound on h, so that a saturated probability still has curvature


def _compute_exp(x: NDArray) -> NDArray:
    # Computed in float64 and then rounded, this nearly always equals XGBoost's float32 exp.
    return np.exp(x, dtype=np.float64).astype(x.dtype)


class LossParams(Protocol):
    """The attributes of `Params` that a loss can depend on."""

    @property
    def release(self) -> str: ...
    @property
    def step_limit(self) -> float: ...
    @property
    def huber_slope(self) -> float: ...
    @property
    def tweedie_variance_power(self) -> float: ...


class Loss(ABC):
    name: str
    task = "regression"
    title = "your own"
    # L, g and h as LaTeX. In g and h, $p stands for the prediction and $y for the target.
    formulas: tuple[str, ...] = (
        r"L(y, \hat{y})",
        r"\partial L / \partial \hat{y}",
        r"\partial^2 L / \partial \hat{y}^2",
    )
    bounded_h = ""  # the h that release 3.5 uses instead, also as LaTeX
    link_latex = ""  # how a regression's prediction μ follows from the margin, if they differ
    min_y, max_y = -np.inf, np.inf
    is_logistic = is_scaled_before_3_5 = False  # scale_pos_weight acts on it: always, or before release 3.5
    has_newton_base_score = False  # XGBoost's base score is one Newton step from 0
    # The settings that a loss can depend on. `with_params` sets them.
    release, step_limit, huber_slope, tweedie_variance_power = "3.2", 0.7, 1.0, 1.5

    def with_params(self, params: LossParams) -> Loss:
        loss = copy.copy(self)
        for name in ("release", "step_limit", "huber_slope", "tweedie_variance_power"):
            setattr(loss, name, getattr(params, name))
        return loss

    @property
    def uses_bounded_h(self) -> bool:
        return bool(self.bounded_h) and RELEASES[self.release].uses_bounded_h

    @property
    def latex(self) -> tuple[str, ...]:
        value, g, h = self.formulas
        h = self.bounded_h if self.uses_bounded_h else h
        settings = {"#d": self.step_limit, "#s": self.huber_slope, "#r": self.tweedie_variance_power}
        return tuple(
            re.sub("#.", lambda match: f"{{{settings[match[0]]:.6g}}}", part) for part in (value, g, h)
        )

    @property
    def xgboost_name(self) -> str:
        """The objective that a saved model names. Prediction needs only its link."""
        return self.name if self.link_latex or self.has_newton_base_score else list_objectives(self.task)[0]

    @abstractmethod
    def value(self, y: NDArray, margin: NDArray) -> NDArray:
        """Return each row's loss, shape (rows,)."""

    @abstractmethod
    def gradients(self, y: NDArray, margin: NDArray) -> tuple[NDArray, NDArray]:
        """Return g and h, the loss's first and second derivatives with respect to the margin."""

    def link(self, margin: NDArray) -> NDArray:
        return margin

    def count_outputs(self, y: NDArray) -> int:
        return 1

    def base_score(self, y: NDArray, weights: NDArray | None = None) -> NDArray:
        """Return the best constant, shape (outputs,): the mean of y."""
        return np.array([np.average(y.astype(np.float64), weights=weights)], np.float32)

    def base_margin(self, base_score: NDArray) -> NDArray:
        return base_score


class SquaredError(Loss):
    """L = ½(y − ŷ)², as in XGBoost."""

    name, title = "reg:squarederror", "½(y − ŷ)², as in XGBoost"
    is_scaled_before_3_5 = True
    formulas = r"\tfrac{1}{2}(y - \hat{y})^2", "$p - $y", "1"

    def value(self, y: NDArray, margin: NDArray) -> NDArray:
        return 0.5 * (y - margin[:, 0]) ** 2

    def gradients(self, y: NDArray, margin: NDArray) -> tuple[NDArray, NDArray]:
        g = margin - y[:, None]
        h = np.ones_like(g)
        return g, h


class TextbookSquaredError(Loss):
    """L = (y − ŷ)². It builds XGBoost's trees with λ, α, `gamma` and `min_child_weight` halved."""

    name, title = "reg:textbook", "(y − ŷ)², as in textbooks"
    formulas = r"(y - \hat{y})^2", "2($p - $y)", "2"

    def value(self, y: NDArray, margin: NDArray) -> NDArray:
        return (y - margin[:, 0]) ** 2

    def gradients(self, y: NDArray, margin: NDArray) -> tuple[NDArray, NDArray]:
        g = 2 * (margin - y[:, None])
        h = np.full_like(g, 2)
        return g, h


class Logistic(Loss):
    """L = −y·ln p − (1 − y)·ln(1 − p), where p = sigmoid(ŷ) and y is 0 or 1."""

    name, title, task = "binary:logistic", "log loss", "binary"
    is_logistic = True
    formulas = r"{-y} \ln p - (1 - y) \ln(1 - p)", "$p - $y", "$p (1 - $p)"

    def value(self, y: NDArray, margin: NDArray) -> NDArray:
        wrong_log_odds = (1 - 2 * y) * margin[:, 0]  # the log-odds of the wrong class
        return np.maximum(wrong_log_odds, 0) + np.log1p(
            np.exp(-np.abs(wrong_log_odds))
        )  # ln(1 + eˣ), without overflow

    def gradients(self, y: NDArray, margin: NDArray) -> tuple[NDArray, NDArray]:
        p = self.link(margin)
        g = p - y[:, None]
        h = np.maximum(p * (1 - p), MIN_H)
        return g, h

    def link(self, margin: NDArray) -> NDArray:
        return 1 / (1 + _compute_exp(np.minimum(-margin, 88.7)))  # beyond 88.7, exp overflows a float32

    def base_margin(self, base_score: NDArray) -> NDArray:
        """Return the log-odds of `base_score`, which is a probability."""
        if not 0 < base_score[0] < 1:
            raise InputError(
                f"base_score is a probability here, so it must lie between 0 and 1; got {base_score[0]:g}."
            )
        odds_against = 1 / np.clip(base_score, 1e-6, 1 - 1e-6) - 1
        return -np.log(odds_against, dtype=np.float64).astype(np.float32)


class Softmax(Loss):
    """L = −ln p_y, where p = softmax(ŷ) and y is a class number from 0."""

    name, title, task = "multi:softprob", "softmax", "multiclass"
    formulas = r"{-\ln} p_y", "$p - $y", r"2 \cdot $p (1 - $p)"
    bounded_h = "|$p - $y|"

    def value(self, y: NDArray, margin: NDArray) -> NDArray:
        shifted = margin - margin.max(axis=1, keepdims=True)
        return np.log(np.exp(shifted).sum(axis=1)) - shifted[np.arange(len(y)), y.astype(int)]

    def gradients(self, y: NDArray, margin: NDArray) -> tuple[NDArray, NDArray]:
        p = self.link(margin)
        g = p - (y == np.arange(p.shape[1], dtype=y.dtype)[:, None]).T
        # The second derivative is p(1 − p). XGBoost doubles it: all classes are updated at once,
        # and the doubled value bounds the cross terms that separate trees cannot see. Release 3.5 bounds them by |g|.
        h = np.maximum(np.abs(g) if self.uses_bounded_h else 2 * p * (1 - p), MIN_H)
        return g, h

    def link(self, margin: NDArray) -> NDArray:
        exponentials = _compute_exp(margin - margin.max(axis=1, keepdims=True))
        return exponentials / exponentials.sum(axis=1, keepdims=True, dtype=np.float64).astype(margin.dtype)

    def count_outputs(self, y: NDArray) -> int:
        return int(y.max()) + 1

    def base_score(self, y: NDArray, weights: NDArray | None = None) -> NDArray:
        """Return the log of each class's frequency, centered on zero. These are already margins."""
        class_weights = np.bincount(y.astype(int), weights)
        frequencies = (class_weights / class_weights.sum()).astype(np.float32)
        logs = np.log(frequencies + 1e-6, dtype=np.float64).astype(np.float32)
        return logs - logs.mean()


class LogisticRegressionLoss(Logistic):
    """Log loss for a y that lies between 0 and 1."""

    name, title, task = "reg:logistic", "log loss, for proportions", "regression"
    link_latex, min_y, max_y = r"\frac{1}{1 + e^{-\hat{y}}}", 0, 1
    formulas = r"{-y} \ln \mu - (1 - y) \ln(1 - \mu)", "$p - $y", "$p (1 - $p)"

    def value(self, y: NDArray, margin: NDArray) -> NDArray:
        return np.logaddexp(0, margin[:, 0]) - y * margin[:, 0]


class PseudoHuber(Loss):
    """Squared error near y and absolute error far from it, which limits the influence of outliers."""

    name, title = "reg:pseudohubererror", "pseudo-Huber"
    has_newton_base_score = True
    formulas = (
        r"#s^2 (\sqrt{1 + ((\hat{y} - y) / #s)^2} - 1)",
        r"\frac{$p - $y}{\sqrt{1 + (($p - $y) / #s)^2}}",
        "(1 + (($p - $y) / #s)^2)^{-1.5}",
    )
    bounded_h = "(1 + (($p - $y) / #s)^2)^{-0.5}"

    def value(self, y: NDArray, margin: NDArray) -> NDArray:
        return self.huber_slope**2 * (np.hypot(1, (margin[:, 0] - y) / self.huber_slope) - 1)

    def gradients(self, y: NDArray, margin: NDArray) -> tuple[NDArray, NDArray]:
        error, slope_squared = margin - y[:, None], margin.dtype.type(self.huber_slope) ** 2
        root = np.sqrt(1 + error**2 / slope_squared)
        return error / root, 1 / root if self.uses_bounded_h else slope_squared / (
            (slope_squared + error**2) * root
        )


class LogLink(Loss):
    """For a y that cannot be negative: the prediction is μ = exp(ŷ)."""

    link_latex, min_y = r"e^{\hat{y}}", 0.0

    def link(self, margin: NDArray) -> NDArray:
        return _compute_exp(margin)

    def base_margin(self, base_score: NDArray) -> NDArray:
        if not base_score[0] > 0:
            raise InputError(f"base_score is a mean here, so it must be above 0; got {base_score[0]:g}.")
        return np.log(base_score, dtype=np.float64).astype(np.float32)


class Poisson(LogLink):
    """For counts. The second derivative is μ; XGBoost multiplies it by e^max_delta_step, for smaller steps."""

    name, title = "count:poisson", "Poisson, for counts"
    formulas, bounded_h = (r"\mu - y \ln \mu", "$p - $y", r"$p \cdot e^#d"), r"\frac{2 \cdot $p + $y}{3}"

    def value(self, y: NDArray, margin: NDArray) -> NDArray:
        return np.exp(margin[:, 0]) - y * margin[:, 0]

    def gradients(self, y: NDArray, margin: NDArray) -> tuple[NDArray, NDArray]:
        mean, y = self.link(margin), y[:, None]
        return mean - y, (2 * mean + y) / 3 if self.uses_bounded_h else _compute_exp(margin + self.step_limit)


class Gamma(LogLink):
    """For amounts whose spread grows with their size."""

    name, title, is_scaled_before_3_5, min_y = "reg:gamma", "gamma, for positive amounts", True, 1e-38
    formulas = r"\frac{y}{\mu} + \ln \mu", r"1 - \frac{$y}{$p}", r"\frac{$y}{$p}"
    bounded_h = r"\frac{2 \cdot $y / $p + 1}{3}"

    def value(self, y: NDArray, margin: NDArray) -> NDArray:
        return y * np.exp(-margin[:, 0]) + margin[:, 0]

    def gradients(self, y: NDArray, margin: NDArray) -> tuple[NDArray, NDArray]:
        ratio = y[:, None] / self.link(margin)
        return 1 - ratio, (2 * ratio + 1) / 3 if self.uses_bounded_h else ratio


class Tweedie(LogLink):
    """For amounts that are often 0: between Poisson (power ρ = 1) and gamma (ρ = 2)."""

    name, title = "reg:tweedie", "Tweedie, for amounts with zeros"
    formulas = (
        r"\frac{\mu^{2 - #r}}{2 - #r} - \frac{y \mu^{1 - #r}}{1 - #r}",
        r"$p^{2 - #r} - $y \cdot $p^{1 - #r}",
        r"(#r - 1) \cdot $y \cdot $p^{1 - #r} + (2 - #r) \cdot $p^{2 - #r}",
    )
    bounded_h = r"\frac{#r \cdot $y \cdot $p^{1 - #r} + (3 - #r) \cdot $p^{2 - #r}}{3}"

    def value(self, y: NDArray, margin: NDArray) -> NDArray:
        rho, m = self.tweedie_variance_power, margin[:, 0]
        return np.exp((2 - rho) * m) / (2 - rho) - y * (m if rho == 1 else np.exp((1 - rho) * m) / (1 - rho))

    def gradients(self, y: NDArray, margin: NDArray) -> tuple[NDArray, NDArray]:
        rho, y = margin.dtype.type(self.tweedie_variance_power), y[:, None]
        first_term, second_term = _compute_exp((1 - rho) * margin), _compute_exp((2 - rho) * margin)
        if self.uses_bounded_h:
            return second_term - y * first_term, (rho * y * first_term + (3 - rho) * second_term) / 3
        return second_term - y * first_term, -y * (1 - rho) * first_term + (2 - rho) * second_term


_LOSS_TYPES = [
    loss_type
    for loss_type in list(globals().values())
    if isinstance(loss_type, type) and "name" in vars(loss_type)
]
LOSSES: dict[str, Loss] = {
    loss_type.name: loss_type() for loss_type in _LOSS_TYPES if issubclass(loss_type, Loss)
}


def list_objectives(task: str) -> list[str]:
    """Return the objectives for `task`, the default first."""
    return [name for name, loss in LOSSES.items() if loss.task == task]
