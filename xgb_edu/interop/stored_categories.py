"""Decode and encode the `cats` block of a model file, which holds each categorical feature's categories."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np

# XGBoost re-codes a DataFrame only if its categories have the stored dtype.
TYPE_CODES = {
    "int8": 9,
    "uint8": 10,
    "int16": 11,
    "uint16": 12,
    "int32": 13,
    "uint32": 14,
    "int64": 15,
    "uint64": 16,
}
FIRST_UTF8_VERSION = (3, 4)  # earlier releases truncate non-ASCII names that come from pandas


class TruncatedNamesError(ValueError):
    """The file's non-ASCII category names are truncated, or cannot be distinguished from truncated ones."""


class CategoryIndex(NamedTuple):
    """One feature's categories in code order. `type_code` is None for strings."""

    labels: tuple[str, ...] = ()
    type_code: int | None = None

    @property
    def is_ascii(self) -> bool:
        return all(label.isascii() for label in self.labels)


def infer_category_index(labels: Sequence[str], dtype_name: str) -> CategoryIndex:
    """Store `labels` in the column's integer dtype, or in int64, if all are integers and the column was not text.

    Other labels are stored as strings. XGBoost accepts neither float nor bool categories, so those become strings too.
    """
    is_integer = dtype_name != "string" and all(
        re.fullmatch("0|-?[1-9][0-9]{0,17}", label) for label in labels
    )
    type_code = TYPE_CODES.get(dtype_name, TYPE_CODES["int64"])
    return CategoryIndex(tuple(labels), type_code if labels and is_integer else None)


def decode_categories(entry: Mapping[str, Any], version: tuple[int, ...]) -> CategoryIndex:
    """Decode one entry of `cats.enc`. `version` is that of the release that saved the file."""
    if "offsets" not in entry:
        labels = tuple(str(int(value)) for value in entry.get("values", ()))
        return CategoryIndex(labels, int(entry.get("type", TYPE_CODES["int64"])) if labels else None)
    data = bytes(byte % 256 for byte in entry.get("utf8_bytes", entry.get("values", ())))
    offsets = entry["offsets"]
    if offsets and (offsets[0] != 0 or offsets != sorted(offsets) or offsets[-1] > len(data)):
        raise ValueError("category offsets are out of range")
    if version < FIRST_UTF8_VERSION and not data.isascii():
        raise TruncatedNamesError
    try:
        return CategoryIndex(tuple(data[start:stop].decode() for start, stop in pairwise(offsets)))
    except UnicodeError:  # a later release saves truncated names unchanged
        raise TruncatedNamesError from None


def encode_categories(features: Sequence[CategoryIndex], uses_signed_bytes: bool = False) -> dict[str, Any]:
    """Return the `cats` block, given one entry for each feature. A numeric feature's entry is empty.

    Releases to 3.4 store and sort strings as signed bytes in `values`, and 3.5 as unsigned ones in `utf8_bytes`.
    ASCII names get both keys. Other names get one, as `sorted_idx` can hold only one of the two orders.
    """
    byte_key, byte_dtype = ("values", np.int8) if uses_signed_bytes else ("utf8_bytes", np.uint8)
    byte_keys = ("values", "utf8_bytes") if all(feature.is_ascii for feature in features) else (byte_key,)
    entries: list[dict[str, Any]] = []
    sorted_codes: list[int] = []
    for labels, type_code in features:
        sort_keys: list[Any]
        if type_code is None:
            sort_keys = [np.frombuffer(label.encode(), byte_dtype).tolist() for label in labels]
            offsets = [0, *accumulate(map(len, sort_keys))] if labels else []
            entries.append({"offsets": offsets} | {key: list(chain(*sort_keys)) for key in byte_keys})
        else:
            sort_keys = [int(label) for label in labels]
            entries.append({"type": type_code, "values": sort_keys})
        sorted_codes += sorted(range(len(labels)), key=sort_keys.__getitem__)
    return {
        "enc": entries,
        "feature_segments": [0, *accumulate(len(feature.labels) for feature in features)],
        "sorted_idx": sorted_codes,
    }
