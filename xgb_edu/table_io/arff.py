"""Weka's ARFF format. SciPy's reader rejects string attributes, non-ASCII categories and sparse rows."""

import re
from typing import NamedTuple

import pandas as pd

from ..engine.errors import InputError
from . import limits
from .formats import ColumnStream
from .read_options import quote_text

_QUOTED_PATTERN = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE_PATTERN = re.compile(
    rf"@attribute\s+({_QUOTED_PATTERN}|[^\s{{]+)\s*(\{{.*\}}|\w+).*", re.IGNORECASE
)
_FIELD_PATTERN = re.compile(rf"(?:^|,)(\s*+(?:\d+\s+)?(?:{_QUOTED_PATTERN})\s*+(?=,|$)|[^,]*)")
_SPARSE_ENTRY_PATTERN = re.compile(r"(\d{1,9})\s+(.+)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC_TYPES = ("numeric", "real", "integer")


class _Attribute(NamedTuple):
    name: str
    is_numeric: bool
    default: str  # the value of an entry that a sparse row omits


def is_arff(text: str) -> bool:
    return bool(re.match(r"(?:\s*+%.*+)*+\s*@relation\s", text, re.IGNORECASE))


def read_arff(text: str) -> ColumnStream:
    attribute_count = len(re.findall(r"(?im)^[ \t]*@attribute\s", text))
    limits.check_shape(len(re.findall(r"(?m)^[ \t]*[^%@\s]", text)), attribute_count)
    attributes: list[_Attribute] = []
    batches: list[pd.DataFrame] = []  # A frame's floats take a quarter of the memory of Python's.
    rows: list[list[float | str | None]] = []
    in_data_section = False
    for line_number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("%"):
            continue
        if len(rows) * len(attributes) >= limits.BATCH_CELL_COUNT:
            batches.append(pd.DataFrame(rows))
            rows.clear()
        try:
            if in_data_section:
                rows.append(_parse_row(line, attributes))
            elif line.lower().startswith("@data"):
                in_data_section = True
            elif not line.lower().startswith("@relation"):
                attributes.append(_parse_attribute(line))
        except ValueError as error:  # also from float()
            raise InputError(
                f"The file looks like ARFF, but line {line_number} cannot be read: {error!s:.200}."
            ) from None
    if rows:
        batches.append(pd.DataFrame(rows))
    # A column has the dtype object in a batch where all of its values are missing.
    columns = (
        pd.concat([batch[index] for batch in batches], ignore_index=True).infer_objects()
        for index in range(len(attributes))
    )
    return ColumnStream([attribute.name for attribute in attributes], sum(map(len, batches)), columns)


def _parse_attribute(line: str) -> _Attribute:
    match = _ATTRIBUTE_PATTERN.fullmatch(line)
    if not match:
        raise InputError("expected @attribute with a name and a type, or @data")
    name, declared_type = _unquote_field(match[1]), match[2]
    if declared_type.startswith("{"):
        return _Attribute(name, False, _split_fields(declared_type[1:-1])[0])
    if declared_type.lower() not in (*_NUMERIC_TYPES, "string", "date"):
        raise InputError(f"the attribute type {quote_text(declared_type)} is not supported")
    is_numeric = declared_type.lower() in _NUMERIC_TYPES
    return _Attribute(name, is_numeric, "0" if is_numeric else "?")


def _parse_row(line: str, attributes: list[_Attribute]) -> list[float | str | None]:
    if line.startswith("{") and line.endswith("}"):
        fields = [attribute.default for attribute in attributes]
        for entry in filter(None, _split_fields(line[1:-1])):
            match = _SPARSE_ENTRY_PATTERN.fullmatch(entry)
            if not match or int(match[1]) >= len(fields):
                raise InputError(f"{quote_text(entry)} is not an attribute index and a value")
            fields[int(match[1])] = match[2]
    else:
        fields = _split_fields(line)
    if len(fields) != len(attributes):
        raise InputError(f"it has {len(fields)} values for {len(attributes)} attributes")
    return [
        None if field in ("?", "") else (float if attribute.is_numeric else str)(_unquote_field(field))
        for field, attribute in zip(fields, attributes, strict=True)
    ]


def _split_fields(line: str) -> list[str]:
    fields = _FIELD_PATTERN.findall(f" {line}") if "'" in line or '"' in line else line.split(",")
    return [field.strip() for field in fields]


def _unquote_field(field: str) -> str:
    if len(field) < 2 or field[0] not in "'\"" or field[-1] != field[0]:
        return field
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), field[1:-1])
