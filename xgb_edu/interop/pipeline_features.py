"""Trace each output column of fitted scikit-learn transformers to its source column, category and scaling."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    RobustScaler,
    StandardScaler,
)

from ..data.dataset import Feature
from .original_units import Scaling

INFREQUENT_LABEL, MISSING_LABEL = "infrequent", "missing"


class TracedFeature(NamedTuple):
    feature: Feature
    scaling: Scaling = Scaling()
    is_transformed: bool = False  # True if it has the name of a source column, but other values


type Trace = list[TracedFeature]  # empty if the columns are unknown


def create_trace(names: Iterable[object]) -> Trace:
    return [TracedFeature(Feature(str(name))) for name in names]


def trace_steps(steps: Iterable[Any], inputs: Trace) -> Trace:
    for step in steps:
        inputs = _trace_step(step, inputs)
    return inputs


def _trace_step(step: Any, inputs: Trace) -> Trace:
    """Compare exact types where a subclass could compute other values."""
    if step is None or step == "passthrough" or (type(step) is FunctionTransformer and step.func is None):
        return inputs
    if isinstance(step, Pipeline):
        return trace_steps((substep for _, substep in step.steps), inputs)
    if len(inputs) != (input_count := getattr(step, "n_features_in_", len(inputs))):
        inputs = create_trace(getattr(step, "feature_names_in_", (f"x{i}" for i in range(input_count))))
    if type(step) is ColumnTransformer and not step.transformer_weights:
        return _trace_column_transformer(step, inputs)
    if type(step) is FeatureUnion and not step.transformer_weights:
        branches = {name: _trace_step(part, inputs) for name, part in step.transformer_list if part != "drop"}
        return _join_branches(branches) if all(branches.values()) else []
    if type(step) is OneHotEncoder:
        return [part for index, source in enumerate(inputs) for part in _trace_one_hot(step, index, source)]
    if scalings := _read_scalings(step):
        return [
            source._replace(scaling=source.scaling.compose(scaling))
            for source, scaling in zip(inputs, scalings, strict=True)
        ]
    sources = {source.feature.name: source for source in inputs}
    preserves_values = type(step) in (SimpleImputer, KNNImputer) or isinstance(step, SelectorMixin)
    return [
        sources[name]
        if preserves_values and name in sources
        else TracedFeature(Feature(name), is_transformed=name in sources)
        for name in _list_output_names(step, [source.feature.name for source in inputs])
    ]


def _read_scalings(step: Any) -> list[Scaling]:
    """Return each column's scaling, or [] if `step` is not a supported scaler."""
    offsets: Any
    if type(step) is StandardScaler:
        offsets, scales = step.mean_ if step.with_mean else None, step.scale_
    elif type(step) is RobustScaler:
        offsets, scales = step.center_, step.scale_
    elif type(step) is MinMaxScaler:
        offsets, scales = -step.min_.astype(float) / step.scale_, 1 / step.scale_.astype(float)
    elif type(step) is MaxAbsScaler:
        offsets, scales = None, step.scale_
    else:
        return []
    offsets = np.zeros(step.n_features_in_) if offsets is None else offsets
    scales = np.ones(step.n_features_in_) if scales is None else scales
    return [  # A column without any value has NaN statistics.
        Scaling(float(offset), float(scale)) if np.isfinite(offset + scale) else Scaling()
        for offset, scale in zip(offsets, scales, strict=True)
    ]


def _list_output_names(step: Any, input_names: Sequence[str]) -> list[str]:
    """Return the output names of `step` in terms of `input_names`, or [] if it reports none."""
    fitted_names = [*getattr(step, "feature_names_in_", input_names)]
    try:
        names = [*map(str, step.get_feature_names_out(np.array(fitted_names, object)))]
    except AttributeError, TypeError, ValueError:
        return []
    # With `set_output`, a step is fitted on the prefixed names of an earlier `ColumnTransformer`.
    renames = {old: new for old, new in zip(fitted_names, input_names, strict=False) if old != new}
    if not renames:
        return names
    pattern = re.compile("|".join(map(re.escape, sorted(renames, key=len, reverse=True))))
    return [pattern.sub(lambda match: renames[match[0]], name) for name in names]


def _trace_column_transformer(step: ColumnTransformer, inputs: Trace) -> Trace:
    positions = pd.Series(range(len(inputs)), getattr(step, "feature_names_in_", None))
    branches = {}
    for name, transformer, selector in step.transformers_:
        output_slice = step.output_indices_[name]
        if not (width := output_slice.stop - output_slice.start):
            continue
        keys = [selector.start, selector.stop] if isinstance(selector, slice) else np.atleast_1d(selector)
        indexer = positions.loc if any(isinstance(key, str) for key in keys) else positions.iloc
        selection = indexer[selector if isinstance(selector, slice) else keys]
        sources = [inputs[position] for position in selection]
        branches[name] = _trace_step(transformer, sources)
        if len(branches[name]) != width:
            labels = [source.feature.name for source in sources] if len(sources) == width else range(width)
            branches[name] = create_trace(f"{name}({label})" for label in labels)
    return _join_branches(branches)


def _join_branches(branches: dict[str, Trace]) -> Trace:
    """Concatenate `branches`. A column that an earlier branch also has gets the name of its own branch."""
    outputs: Trace = []
    for name, trace in branches.items():
        used_columns = {output.feature.column for output in outputs}
        outputs += [
            output._replace(feature=replace(output.feature, column=f"{output.feature.column} ({name})"))
            if output.feature.column in used_columns
            else output
            for output in trace
        ]
    return outputs


def _trace_one_hot(encoder: OneHotEncoder, index: int, source: TracedFeature) -> Trace:
    """Return the indicators of input column `index`: the frequent categories, then one for the infrequent ones."""
    infrequent = getattr(encoder, "infrequent_categories_", None)
    categories = pd.Index(encoder.categories_[index], object)
    is_infrequent = categories.isin(
        [] if infrequent is None or infrequent[index] is None else infrequent[index]
    )
    labels = [*map(_format_category, categories[~is_infrequent]), *[INFREQUENT_LABEL][: is_infrequent.sum()]]
    baseline = ""
    if encoder.drop_idx_ is not None and (dropped := encoder.drop_idx_[index]) is not None:
        baseline = labels.pop(-1 if is_infrequent[dropped] else int((~is_infrequent[:dropped]).sum()))
    otherwise = baseline if len(labels) == 1 else ""
    return [TracedFeature(Feature(source.feature.name, label, otherwise=otherwise)) for label in labels]


def _format_category(category: Any) -> str:
    if pd.isna(category):
        return MISSING_LABEL
    return str(category).removesuffix(".0") if isinstance(category, float) else str(category)
