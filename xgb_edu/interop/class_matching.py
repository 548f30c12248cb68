"""Match a table's labels to a model's class indices. A model file does not store labels."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from ..engine.errors import InputError
from ..engine.validation import validate_features
from .assignment import solve_assignment
from .loading import resolve_model_loss
from .saved_model import SavedModel

MAX_ROUND_COUNT = 30  # The first rounds carry most of the signal.
MIN_Z_SCORE = 3  # standard errors
TIE_BREAK = 1e-9  # labels that the margins do not distinguish keep their order


def count_classes(model: SavedModel) -> int:
    return max(len(model.base_score), 2)


def are_class_indices(model: SavedModel, classes: Collection[str]) -> bool:
    """Return whether every label is one of the model's class indices, 0, 1, 2…"""
    return set(classes) <= set(map(str, range(count_classes(model))))


def match_classes(
    model: SavedModel, X: NDArray, y: NDArray, classes: tuple[str, ...], target: str = "y"
) -> NDArray:
    """Return the model's class index for each label. `y` holds indices into `classes`."""
    class_count = count_classes(model)
    if len(classes) < class_count and are_class_indices(model, classes):
        return np.array(list(map(int, classes)))
    if len(classes) != class_count:
        raise InputError(f"The model has {class_count} classes, but {target} holds {len(classes)}.")
    X, identity = validate_features(X, model.n_features), np.arange(class_count)
    if len(X) != len(y) or np.isnan(y).any():  # `load_model` reports these errors.
        return identity
    margins = _compute_margins(model, X)
    if not np.isfinite(margins).all():
        return identity
    if class_count == 2:
        return identity[::-1] if _is_first_class_positive(model, margins, y, classes) else identity
    return _match_multiclass(model, margins, y.astype(int), classes)


@np.errstate(all="ignore")
def _compute_margins(model: SavedModel, X: NDArray) -> NDArray:
    margins = np.tile(resolve_model_loss(model).base_margin(model.base_score), (len(X), 1)).astype(float)
    for index, tree in enumerate(model.trees[: MAX_ROUND_COUNT * margins.shape[1]]):
        margins[:, index % margins.shape[1]] += tree.predict(X)
    return margins


def _match_multiclass(model: SavedModel, margins: NDArray, y: NDArray, classes: tuple[str, ...]) -> NDArray:
    def find_best_assignment(scores: NDArray) -> NDArray:
        totals = np.zeros((len(classes), len(classes)))
        np.add.at(totals, y, scores)
        return solve_assignment(totals + TIE_BREAK * np.eye(len(classes)))

    # Centering removes the class priors, which sample weights can reorder.
    centered_margins, rows = margins - margins.mean(axis=0), np.arange(len(y))
    covariance_assignment = find_best_assignment(centered_margins)
    # Few rows give no significant covariance. Class indices are then kept, and other labels match by likelihood.
    default_assignment = (
        np.array(list(map(int, classes)))
        if are_class_indices(model, classes)
        else find_best_assignment(margins)
    )
    advantage = (
        centered_margins[rows, covariance_assignment[y]] - centered_margins[rows, default_assignment[y]]
    )
    return (
        covariance_assignment
        if advantage.sum() > MIN_Z_SCORE * np.linalg.norm(advantage)
        else default_assignment
    )


@np.errstate(all="ignore")
def _is_first_class_positive(
    model: SavedModel, margins: NDArray, y: NDArray, classes: tuple[str, ...]
) -> bool:
    """Return whether a high margin predicts the rows whose `y` is 0."""
    margin, sign = margins[:, -1] - margins[:, :-1].sum(axis=1), 2 * y - 1
    centered_margin, centered_sign = margin - margin.mean(), sign - sign.mean()
    z_score = (
        centered_margin @ centered_sign / np.sqrt(centered_margin @ centered_margin * centered_sign.var())
    )
    if abs(z_score) > MIN_Z_SCORE:
        return bool(z_score < 0)
    # With few rows, the class prior also counts, and a label that denotes 1 is trusted.
    log_odds = margin - np.log(model.settings.get("scale_pos_weight", 1))
    return bool(log_odds @ sign < 0) and classes[1].casefold() not in ("1", "true")
