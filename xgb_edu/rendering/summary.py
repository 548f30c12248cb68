"""Summarize a dataset in a few sentences."""

from ..data.dataset import Dataset
from ..formatting.numbers import format_count
from ..table_io.read_options import format_quoted_list, quote_text


def summarize_dataset(dataset: Dataset, n_features: int | None = None) -> str:
    """Describe the size and task of `dataset`. `n_features` overrides the count if its categories are not yet
    encoded.
    """
    n_features = n_features or len(dataset.features)
    held_out_count = int(dataset.is_held_out.sum())
    size = f"{format_count(len(dataset.y), 'row')} ({f'{held_out_count:,}' if held_out_count else 'none'} for validation)"
    features = format_count(n_features, "feature")
    if len(dataset.columns) < n_features:
        features += f" from {format_count(len(dataset.columns), 'column')}"
    weight_note = (
        f" Rows are weighted by {quote_text(dataset.weight_column)}." if dataset.weight_column else ""
    )
    return f"{size} and {features}. {_describe_task(dataset)}{weight_note}"


def _describe_task(dataset: Dataset) -> str:
    target = quote_text(dataset.target)
    if dataset.task == "regression":
        return f"Regression: predict the number {target}."
    if dataset.task == "binary":
        negative, positive = map(quote_text, dataset.classes)
        return f"Binary classification of {target}: the positive class is {positive}, the other {negative}."
    return f"Classification of {target} into {len(dataset.classes)} classes: {format_quoted_list(dataset.classes, 5)}."
