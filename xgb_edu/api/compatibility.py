"""The losses, schemas and parameters that are no longer created, but that a pickled `Run` can hold."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from numpy.typing import NDArray

from ..engine.errors import InputError
from ..engine.losses import LogisticRegressionLoss, Loss
from ..engine.params import Params
from ..training.schema import FeatureSchema, is_dataframe, to_pandas
lazy from ..data.encoding import Encoding

# A value of `FeatureSchema.category_types`: the dtype or the names are lost, so an export holds only codes.
UNKNOWN_CATEGORY_TYPE = "unknown"

# Each category's known prefix and full length, in code order. The prefix of an intact name is the name.
type NamePatterns = tuple[tuple[str, int], ...]


def preserve_loss_criterion(params: Params, loss: Loss) -> Params:
    """Keep the best round of a run pickled without `eval_metric`, in which the mean loss always selected it."""
    return replace(params, eval_metric="logloss") if type(loss) is LogisticRegressionLoss else params


class IdentityLinkObjective(Loss):
    """An objective without gradients whose prediction is the margin, whichever link XGBoost applies."""

    def __init__(self, name: str) -> None:
        self.name = self.title = name

    def value(self, y: NDArray, margin: NDArray) -> NoReturn:
        raise InputError(f"xgb_edu lacks the objective {self.name}, so it cannot compute g and h.")

    gradients = value


@dataclass(frozen=True, eq=False)
class TruncatedNameSchema(FeatureSchema):
    """A schema that completes truncated category names from the table that it encodes."""

    # By feature index: the possible decodings of the model file's names, the most probable first.
    name_patterns: Mapping[int, tuple[NamePatterns, ...]] = field(default_factory=dict)

    def encode_features(self, X: Any) -> Any:
        X = to_pandas(X)
        if not (self.encoding and is_dataframe(X)):
            return super().encode_features(X)
        features, columns = list(self.encoding.features), self.encoding.select_columns(X)
        for index, decodings in self.name_patterns.items():
            column = columns[features[index].column].to_frame()
            names = Encoding.from_frame(column, as_codes=True).features[0].codes
            candidates = [_complete_names(patterns, names) for patterns in decodings]
            match_counts = [len(set(names).intersection(codes)) for codes in candidates]
            features[index] = replace(
                features[index], codes=candidates[match_counts.index(max(match_counts))]
            )
        schema = replace(self, encoding=replace(self.encoding, features=tuple(features)))
        return FeatureSchema.encode_features(schema, X)


def _matches_pattern(name: str, pattern: tuple[str, int]) -> bool:
    prefix, length = pattern
    return len(name) == length and name.startswith(prefix)


def _complete_names(patterns: NamePatterns, names: Sequence[str]) -> tuple[str, ...]:
    """Return a label for each code. A truncated name without a unique match in `names` gets a placeholder."""
    if len(names) == len(patterns) and all(map(_matches_pattern, names, patterns, strict=True)):
        return tuple(names)
    labels = [
        text if len(text) == length else f"{text}…#{code}" for code, (text, length) in enumerate(patterns)
    ]
    codes_by_name = {
        name: [code for code, pattern in enumerate(patterns) if _matches_pattern(name, pattern)]
        for name in set(names).difference(labels)
    }
    match_counts = Counter(code for codes in codes_by_name.values() for code in codes)
    for name, codes in codes_by_name.items():
        if len(codes) == 1 and match_counts[codes[0]] == 1:
            labels[codes[0]] = name
    return tuple(labels)
