"""Decode UBJSON (draft 12, plus XGBoost's unsigned integer types) with bounded time and memory."""

import struct
from typing import Any

import numpy as np

from ..engine.errors import InputError

MAX_DEPTH = 32
MAX_VALUE_COUNT = 3_000_000  # a typed array counts as one value; the input size bounds its length
_NUMBER_FORMATS = {
    marker: struct.Struct(f">{code}") for marker, code in zip("iUIulmLMdD", "bBhHiIqQfd", strict=True)
}
_CONSTANTS = {"Z": None, "T": True, "F": False}


class UBJSONDecodeError(InputError):
    """The input is truncated, is malformed, or exceeds a limit."""


def is_ubjson(data: bytes) -> bool:
    """Return whether `data` starts with a UBJSON object. In JSON, a quote, a space or a brace follows the brace."""
    return data[:1] == b"{" and data[1:2] in (b"i", b"U", b"I", b"l", b"L", b"#", b"$")


def decode_ubjson(data: bytes) -> Any:
    """Return the dicts, lists and scalars that `json.loads` returns for the equivalent JSON."""
    decoder = _Decoder(data)
    value = decoder.read_value(decoder.read_marker(), depth=0)
    if decoder.offset != len(data):
        raise decoder.make_error("trailing data")
    return value


class _Decoder:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.offset = 0
        self.value_count = 0

    def make_error(self, reason: str) -> UBJSONDecodeError:
        return UBJSONDecodeError(f"{reason} at byte {self.offset:,}")

    def read_bytes(self, size: int) -> bytes:
        if size > len(self.data) - self.offset:
            raise self.make_error("unexpected end of data")
        self.offset += size
        return self.data[self.offset - size : self.offset]

    def read_marker(self) -> str:
        return chr(self.read_bytes(1)[0])

    def accept_marker(self, marker: str) -> bool:
        """Consume the next byte if it is `marker`."""
        is_present = self.data.startswith(marker.encode(), self.offset)
        if is_present:
            self.offset += 1
        return is_present

    def read_number(self, marker: str) -> Any:
        if marker not in _NUMBER_FORMATS:
            raise self.make_error(f"unexpected type marker {marker!a}")
        number_format = _NUMBER_FORMATS[marker]
        return number_format.unpack(self.read_bytes(number_format.size))[0]

    def read_length(self) -> int:
        length = self.read_number(self.read_marker())
        if not isinstance(length, int) or length < 0:
            raise self.make_error("invalid length")
        return length

    def read_string(self, length: int) -> str:
        try:
            return self.read_bytes(length).decode()
        except UnicodeError:
            raise self.make_error("invalid UTF-8") from None

    def read_value(self, marker: str, depth: int) -> Any:
        self.value_count += 1
        if self.value_count > MAX_VALUE_COUNT:
            raise self.make_error(f"more than {MAX_VALUE_COUNT:,} values")
        match marker:
            case "[" | "{":
                return self.read_container(marker == "{", depth + 1)
            case "S":
                return self.read_string(self.read_length())
            case "C":
                return self.read_string(1)
            case "Z" | "T" | "F":
                return _CONSTANTS[marker]
        return self.read_number(marker)

    def read_container(self, is_object: bool, depth: int) -> dict[str, Any] | list[Any]:
        if depth > MAX_DEPTH:
            raise self.make_error(f"nesting deeper than {MAX_DEPTH}")
        item_marker = self.read_marker() if self.accept_marker("$") else None
        count = self.read_length() if self.accept_marker("#") else None
        if item_marker is not None:
            if count is None:
                raise self.make_error("typed container without a count")
            if not is_object and (number_format := _NUMBER_FORMATS.get(item_marker)):
                return np.frombuffer(
                    self.read_bytes(count * number_format.size), number_format.format
                ).tolist()
        keys: list[str] = []
        values: list[Any] = []
        while not (self.accept_marker("}" if is_object else "]") if count is None else len(values) == count):
            if is_object:
                keys.append(self.read_string(self.read_length()))
            values.append(self.read_value(item_marker or self.read_marker(), depth))
        return dict(zip(keys, values, strict=True)) if is_object else values
