"""Format losses that may be far from zero, because a typed loss can include a large constant."""

from collections.abc import Sequence

from ..formatting.numbers import DEFAULT_DIGITS, MAX_DIGITS, format_number


def format_distinct_losses(losses: Sequence[float]) -> list[str]:
    """Format `losses` with enough digits that distinct values have distinct text."""
    for digits in range(DEFAULT_DIGITS, MAX_DIGITS + 1):
        texts = [format_number(loss, digits) for loss in losses]
        if len(set(texts)) == len(set(losses)):
            break
    return texts
