"""The one rule that matches column names, categories and class labels to those of training."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

_NUMBER_PATTERN = re.compile(r"[+-]?[0-9]+(\.[0-9]*)?")
_BOOLEANS = {"false": "0", "true": "1"}
_BRACKET_TRANSLATION = str.maketrans("[]<", "()‹")  # XGBoost rejects these three in feature names


def normalize_column_name(name: str) -> str:
    """Return a key that ignores letter case, character width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def normalize_name(name: str) -> str | Decimal:
    """Return a key that ignores letter case, character width, spacing and number format (1, 1.0, True)."""
    text = normalize_column_name(name).translate(_BRACKET_TRANSLATION)
    text = _BOOLEANS.get(text, text)
    return Decimal(text) if _NUMBER_PATTERN.fullmatch(text) else text


class NameIndex:
    """Look up a name by its exact spelling or, failing that, by a key that only one entry has."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)
        self._names_by_key: dict[str | Decimal, list[str]] = defaultdict(list)
        for name in self._names:
            self._names_by_key[normalize_name(name)].append(name)

    def find_name(self, name: str) -> str | None:
        if name in self._names:
            return name
        candidates = self._names_by_key.get(normalize_name(name), ())
        return candidates[0] if len(candidates) == 1 else None


def match_names(expected: Iterable[str], actual: Iterable[str]) -> dict[str, str]:
    """Map expected names to actual names, one to one. An absent or ambiguous name has no entry."""
    index, candidates = NameIndex(expected), defaultdict(list)
    for name in actual:
        if (match := index.find_name(name)) is not None:
            candidates[match].append(name)
    return {
        name: name if name in matches else matches[0]
        for name, matches in candidates.items()
        if name in matches or len(matches) == 1
    }
