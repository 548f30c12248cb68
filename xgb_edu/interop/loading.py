"""Build a training record from a saved model's trees and, if available, its training data."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.errors import InputError
from ..engine.history import add_round
from ..engine.losses import LOSSES, Loss
from ..engine.origin import LazyGradients, Origin
from ..engine.params import Params
from ..engine.record import Rows, TrainingRecord
from ..engine.tree import Tree
from ..engine.tree_sample import TreeSample
from ..engine.validation import validate_base_margin, validate_features, validate_target, validate_weights
from ..engine.weights import RowWeights
from .diagnosis import MismatchEvidence, describe_verification
from .link_functions import FIRST_SORTING_VERSION, get_link
from .param_estimate import describe_params, estimate_params
from .param_recovery import REGULARIZATION_PARAMS
from .param_selection import ModelVerifier, Selection
from .saved_model import SavedModel, derive_node_stats
from .search_columns import build_search_columns, count_codes, infer_tree_method
from .verification import ModelVerification, TrainingInputs, verify_model

MAX_MARGIN_COUNT = 250_000_000  # rows × trees
ALTERNATIVE_SPLITS_NOTE = (
    "Another candidate can seem to beat the model's split if column sampling or an interaction constraint hid its feature, "
    "or min_child_weight ruled it out{bins}. The file records none of these."
)
EXACT_RIVALS_NOTE = "The model's parameters are known, so the rival splits are those that XGBoost compared."
UNREPEATED_ROWS_NOTE = (
    "Its row samples could not be repeated. That needs the training rows in their order, the seed, "
    "every sampling rate and max_depth, and a model that was trained in one call on the CPU."
)
UNREPEATED_FEATURES_NOTE = (
    "Its feature samples could not be repeated, so every feature is searched. "
    "XGBoost draws other features on macOS and Windows, and on a GPU."
)


class UnsupportedObjective(Loss):
    """An objective without gradients in the engine. Its trees can still be read, and their margins explained."""

    version: tuple[int, ...] = FIRST_SORTING_VERSION  # of the release that saved the model

    def __init__(self, name: str, version: tuple[int, ...] = FIRST_SORTING_VERSION) -> None:
        self.name = self.title = name
        self.version = version
        self.link_latex = get_link(name, version).latex

    def value(self, y: NDArray, margin: NDArray) -> NDArray:
        raise InputError(f"xgb_edu lacks the objective {self.name}, so it cannot compute g and h.")

    gradients = value  # type: ignore[assignment]

    def link(self, margin: NDArray) -> NDArray:
        return get_link(self.name, self.version).transform(margin)

    def base_margin(self, base_score: NDArray) -> NDArray:
        return get_link(self.name, self.version).invert(base_score)


def resolve_model_loss(model: SavedModel) -> Loss:
    loss = LOSSES.get(model.objective.replace("multi:softmax", "multi:softprob"))
    if loss and (loss.task == "multiclass") != (len(model.base_score) > 1):
        raise InputError("This model has multiple targets. xgb_edu supports only one.")
    return loss or UnsupportedObjective(model.objective, model.metadata.version)


class ModelData(NamedTuple):
    """A model's encoded data, not yet validated."""

    X: Any
    y: Any
    sample_weight: Any = None
    base_margin: Any = None


@np.errstate(all="ignore")  # A corrupt file's numbers can overflow, which verification reports as a mismatch.
def load_model(
    model: SavedModel,
    training_data: ModelData | None = None,
    held_out_data: ModelData | None = None,
    overrides: Mapping[str, Any] | None = None,
    progress: Callable[[int], object] | None = None,
) -> TrainingRecord:
    """Return the record of `model`, verified on `training_data`. `overrides` replace read or recovered settings."""
    loss, overrides = resolve_model_loss(model), dict(overrides or {})
    estimates = estimate_params(model, loss, overrides)
    if training_data is None or isinstance(loss, UnsupportedObjective):
        params = replace(estimates[0].params, **estimates[0].constraints)
        return _build_run_without_gradients(
            model, loss, params, describe_params(model, params, estimates[0], overrides)
        )

    inputs = _validate_data(model, loss, training_data)
    (X, y), sample_weight = inputs.rows, inputs.sample_weight
    if "tree_method" not in {*overrides, *estimates[0].live_names}:
        method = infer_tree_method(model, X)
        estimates = [
            estimate._replace(params=replace(estimate.params, tree_method=method)) for estimate in estimates
        ]
    verifier = ModelVerifier(model, inputs, loss, overrides)
    selection = verifier.select_params(estimates)
    verification = verify_model(model, inputs, loss, selection.verified_params, model.n_rounds, progress)
    params, held_out = selection.params, held_out_data and _validate_held_out_data(model, loss, held_out_data)

    weights = RowWeights.from_params(y, loss, params, sample_weight, held_out and held_out.sample_weight)
    loss = loss.with_params(params)
    columns, has_own_candidates = build_search_columns(model, X, params, sample_weight)
    trees, samples = _attach_feature_samples(verification)
    g, h = (LazyGradients(index, loss, y, verification.margins, weights) for index in (0, 1))
    return TrainingRecord(
        params=params,
        loss=loss,
        train=inputs.rows,
        held_out=held_out and held_out.rows,
        columns=columns,
        base_score=model.base_score,
        trees=trees,
        margins=verification.margins,
        g=g,
        h=h,
        held_out_margins=_compute_margins(model, held_out) if held_out else np.empty(0),
        weights=weights,
        categories=count_codes(model, X),
        origin=_build_origin(verifier, selection, verification, weights, has_own_candidates),
        samples=samples,
    )


def _validate_data(model: SavedModel, loss: Loss, data: ModelData) -> TrainingInputs:
    X, n_outputs = np.asfortranarray(validate_features(data.X, model.n_features)), len(model.base_score)
    if len(X) * len(model.trees) > MAX_MARGIN_COUNT or not len(X):
        raise InputError(
            f"Rows × trees is {len(X) * len(model.trees):,}. It must be from 1 to {MAX_MARGIN_COUNT:,}."
        )
    initial_margin = loss.base_margin(model.base_score)
    if data.base_margin is not None:
        initial_margin = validate_base_margin(data.base_margin, len(X), n_outputs)
    rows = Rows(X, validate_target(data.y, len(X), loss, n_outputs))
    return TrainingInputs(rows, validate_weights(data.sample_weight, len(X)), initial_margin)


def _validate_held_out_data(model: SavedModel, loss: Loss, data: ModelData) -> TrainingInputs:
    try:
        return _validate_data(model, loss, data)
    except InputError as error:
        raise InputError(f"In the validation set: {error}") from None


def _compute_margins(model: SavedModel, inputs: TrainingInputs) -> NDArray:
    """Return the margins of `inputs` before and after each round."""
    X, n_outputs = np.ascontiguousarray(inputs.rows.X), len(model.base_score)
    margins = np.empty((model.n_rounds + 1, len(X), n_outputs), np.float32)
    margins[0] = inputs.initial_margin
    for round_index, trees in enumerate(batched(model.trees, n_outputs, strict=True)):
        margins[round_index + 1] = add_round(margins[round_index], [tree.predict(X) for tree in trees])
    return margins


def _attach_feature_samples(
    verification: ModelVerification,
) -> tuple[tuple[Tree, ...], tuple[TreeSample, ...]]:
    """Return the trees and their samples. The feature samples are left out if a split contradicts them."""
    if not verification.has_sampled_splits:
        return tuple(verification.trees), tuple(
            TreeSample(sample.row_bits) for sample in verification.samples
        )
    trees = (
        Tree({path: node._replace(feature_mask=masks[path]) for path, node in tree.nodes.items()})
        if masks
        else tree
        for tree, masks in zip(verification.trees, verification.feature_masks, strict=True)
    )
    return tuple(trees), tuple(verification.samples)


def _build_origin(
    verifier: ModelVerifier,
    selection: Selection,
    verification: ModelVerification,
    weights: RowWeights,
    has_own_candidates: bool,
) -> Origin:
    model, overrides, (estimate, params, repeats_rows) = verifier.model, verifier.overrides, selection
    evidence = MismatchEvidence(
        missing_marker=verifier.infer_missing_marker(selection.verified_params, verification),
        uses_row_samples=selection.verified_params.subsample < 1,
        has_varying_learning_rate=bool(estimate.varying_rates),
        has_uncertain_regularization=any(
            name in overrides or name not in estimate.determined_names for name in REGULARIZATION_PARAMS
        ),
    )
    notes = [
        *describe_params(model, params, estimate, overrides),
        f"It is read by the rules of XGBoost {params.release}.",
    ]
    if not repeats_rows:
        notes.append(UNREPEATED_ROWS_NOTE)
    if not verification.has_sampled_splits:
        notes.append(UNREPEATED_FEATURES_NOTE)
    rivals = ALTERNATIVE_SPLITS_NOTE.format(
        bins=", or if it lies between the edges of XGBoost's own bins" * (params.tree_method == "hist")
    )
    if verification.mismatch_count:
        rivals += " So can other rows than its own, as under row sampling."
    elif "tree_method" in estimate.live_names and verification.has_sampled_splits and has_own_candidates:
        rivals = EXACT_RIVALS_NOTE
    return Origin(
        verdict=describe_verification(verification, len(model.base_score), weights, evidence),
        notes=tuple(notes),
        differing=frozenset(
            index
            for index, result in enumerate(verification.tree_results)
            if result.H_mismatches or result.G_mismatches
        ),
        rivals=rivals,
        early_stopping_note=_describe_early_stopping(model),
        metadata=model.metadata,
    )


def _build_run_without_gradients(
    model: SavedModel, loss: Loss, params: Params, notes: tuple[str, ...]
) -> TrainingRecord:
    reason = (
        f"xgb_edu lacks the objective {loss.name}"
        if isinstance(loss, UnsupportedObjective)
        else "No table was given"
    )
    if (
        loss.name == "reg:quantileerror"
        and len(model.base_score) > 1
        and model.metadata.version < FIRST_SORTING_VERSION
    ):
        notes += (
            f"The quantiles are unsorted, as in XGBoost {model.version}. From 3.4 on, XGBoost sorts each row's.",
        )
    origin = Origin(
        f"{reason}, so there are no g, h or rival splits. The trees, importances and predictions are the model's own.",
        notes,
        has_gradients=False,
        early_stopping_note=_describe_early_stopping(model),
        metadata=model.metadata,
    )
    loss.base_margin(model.base_score)  # This raises InputError if base_score is outside the link's range.
    trees = tuple(
        Tree({path: derive_node_stats(node, params.root_params) for path, node in tree.nodes.items()})
        for tree in model.trees
    )
    rows = Rows(np.empty((0, model.n_features), np.float32), np.empty(0, np.float32))
    margins, empty_array = np.empty((model.n_rounds + 1, 0, len(model.base_score)), np.float32), np.empty(0)
    return TrainingRecord(
        params=params,
        loss=loss,
        train=rows,
        held_out=None,
        columns=None,
        base_score=model.base_score,
        trees=trees,
        margins=margins,
        g=margins[1:],
        h=margins[1:],
        held_out_margins=empty_array,
        categories={index: len(names) for index, names in model.categories.items()},
        origin=origin,
    )


def _describe_early_stopping(model: SavedModel) -> str:
    if not model.best_round:
        return ""
    if model.stops_at_best_round:
        return f"This uses the best {model.n_rounds} rounds, as the scikit-learn model does."
    return (
        f"This uses all {model.n_rounds} rounds, as a Booster does. Round {model.best_round} was the best, "
        "and a scikit-learn model's predictions stop there."
    )
