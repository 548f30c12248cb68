"""Open the XGBoost model at the end of a scikit-learn `Pipeline` or inside a fitted search."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.dataset import Feature
from ..data.encoding import format_names
from ..engine.binning import extend_cuts
from ..engine.errors import InputError
from ..engine.exact import SortedColumns
from ..engine.hist import BinnedColumns
from ..engine.record import Rows, TrainingRecord
from ..training.schema import is_dataframe
from .export import make_names_unique
from .feature_matching import collect_thresholds, list_model_features
from .model_schema import build_model_schema, encode_training_data
from .original_units import Scaling, UnitConversion, build_conversion, convert_trees
from .pipeline_schema import NamedSteps, PipelineSchema, apply_steps
from .saved_model import SavedModel
lazy from .pipeline_features import create_trace, trace_steps  # scikit-learn is slow to import.

SPARSE_NOTE = (
    "The pipeline's output is sparse, so XGBoost reads each 0 in it as missing, "
    "and sends that row in the split's default direction."
)


class OpenedPipeline(NamedTuple):
    model: SavedModel  # with the names of `schema`
    schema: PipelineSchema
    X: NDArray | None  # the training rows, in the model's units
    y: Any
    notes: tuple[str, ...]


def unwrap_estimator(model: Any) -> tuple[NamedSteps, Any]:
    """Return copies of the transformers in front of the final estimator of `model`, and that estimator."""
    steps: list[tuple[str, Any]] = []
    container = ""
    while not hasattr(model, "get_booster"):
        if hasattr(model, "best_estimator_"):
            container, model = "search's best estimator", model.best_estimator_
        elif hasattr(model, "refit") and hasattr(model, "estimator"):
            raise InputError(f"This {type(model).__name__} has no best estimator. Fit it with refit=True.")
        elif hasattr(model, "named_steps") and model.steps:
            steps += [(name, step) for name, step in model.steps[:-1] if step not in (None, "passthrough")]
            container, model = "pipeline's last step", model.steps[-1][1]
        elif container:
            raise InputError(
                f"The {container} must be an XGBoost model, such as XGBClassifier; got {type(model).__name__}."
            )
        else:
            break
    if container and not model.__sklearn_is_fitted__():
        raise InputError("This pipeline has not been fitted yet. Call its fit method first.")
    return copy.deepcopy(steps), model  # Fitting the pipeline again must not change the run.


def open_pipeline(
    steps: NamedSteps, model: SavedModel, X: Any, y: Any, feature_names: Sequence[str] | None
) -> OpenedPipeline:
    """Express `model`, which follows `steps`, in terms of the raw rows `X`. `X` and `y` may be None."""
    output = None if X is None else apply_steps(steps, X)
    model_schema, rows = build_model_schema(model, output, y), np.empty((0, model.n_features), np.float32)
    model_features = model_schema.encoded_features or list_model_features(model)
    if X is not None:
        output_rows, y, model_schema = encode_training_data(model, model_schema, output, y)
    schema = PipelineSchema(**vars(model_schema), steps=steps, features=model_features)
    if X is not None:
        rows = schema.convert_units(output_rows)

    input_names = [*getattr(steps[0][1], "feature_names_in_", X.columns if is_dataframe(X) else ())]
    if feature_names is not None:
        input_names = _validate_input_names(feature_names, steps[0][1])
    trace = trace_steps((step for _, step in steps), create_trace(input_names))
    if len(trace) != model.n_features:
        trace = create_trace(feature.name for feature in model_features)
    is_sparse = X is None and _has_sparse_output(steps[-1][1])
    has_absent_cells = np.zeros(model.n_features, bool)
    if output is not None and hasattr(output, "tocsc"):
        is_sparse, has_absent_cells = True, np.diff(output.tocsc().indptr) < len(rows)

    features, thresholds = [], collect_thresholds(model)
    conversions: dict[int, UnitConversion] = {}
    for index, (feature, scaling, _) in enumerate(trace):
        if scaling != Scaling():
            if conversion := build_conversion(scaling, thresholds.get(index, ()), rows[:, index]):
                conversions[index] = conversion
            else:
                feature, scaling = Feature(f"{feature.name} (scaled)"), Scaling()
        if has_absent_cells[index] or ((is_sparse or model.missing_value == 0) and feature.category):
            feature = replace(feature, absent_value=float(str(scaling.invert_values(np.zeros(1))[0])))
        features.append(replace(feature, codes=model_features[index].codes))
    names = make_names_unique(feature.name for feature in features)
    schema = replace(
        schema,
        index=X.index if is_dataframe(X) else None,
        features=tuple(
            feature if feature.name == name else replace(feature, column=name, category=None)
            for feature, name in zip(features, names, strict=True)
        ),
        conversions=conversions,
    )
    transformed_names = [
        name
        for index, name in enumerate(names)
        if trace[index].is_transformed and index not in model.categories
    ]
    notes = [SPARSE_NOTE] if is_sparse else []
    if conversions:
        notes.append("Scaled features are shown in their original units.")
    if transformed_names:
        notes.append(f"These are shown as the pipeline transforms them: {format_names(transformed_names)}.")
    return OpenedPipeline(
        replace(model, feature_names=tuple(names)),
        schema,
        None if X is None else rows,
        y,
        tuple(notes),
    )


def convert_record(record: TrainingRecord, pipeline: OpenedPipeline) -> TrainingRecord:
    """Return `record`, which was verified in the model's units, in the original units and with the pipeline's notes."""
    assert record.origin
    schema, origin = pipeline.schema, replace(record.origin, notes=record.origin.notes + pipeline.notes)
    if not schema.conversions:
        return replace(record, origin=origin)
    X, columns, held_out = schema.convert_units(record.train.X), record.columns, record.held_out
    if isinstance(columns, BinnedColumns):
        cuts = list(columns.cuts)
        for index, conversion in schema.conversions.items():
            cuts[index] = extend_cuts(conversion.convert_cuts(cuts[index]), X[:, index])
        columns = BinnedColumns(X, cuts, record.categories)
    elif columns:
        columns = SortedColumns(X)
    return replace(
        record,
        train=Rows(X, record.train.y),
        held_out=held_out and Rows(schema.convert_units(held_out.X), held_out.y),
        columns=columns,
        trees=convert_trees(record.trees, schema.conversions, to_original=True),
        origin=origin,
    )


def _validate_input_names(feature_names: Sequence[str], first_step: Any) -> list[str]:
    names = [*map(str, np.atleast_1d(np.asarray(feature_names, object)))]
    input_count = getattr(first_step, "n_features_in_", len(names))
    if not len(names) == len(set(names)) == input_count:
        raise InputError(
            f"feature_names needs {input_count:,} different names, one for each of the pipeline's input columns; "
            f"got {len(set(names)):,}."
        )
    return names


def _has_sparse_output(step: Any) -> bool:
    """Return whether a `ColumnTransformer` or a `OneHotEncoder` reports sparse output."""
    if hasattr(step, "named_steps"):
        return _has_sparse_output(step.steps[-1][1])
    return bool(getattr(step, "sparse_output_", getattr(step, "sparse_output", False)))
