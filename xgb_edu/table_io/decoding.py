"""Detection of a file's text encoding, and decoding."""

import codecs

import chardet

from ..engine.errors import InputError


def detect_encoding(data: bytes) -> str:
    result = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data) + 1)
    if not result["encoding"]:
        raise InputError(
            f"The file does not look like text ({result['mime_type']}). Save the table as CSV or xlsx."
        )
    return codecs.lookup(result["encoding"]).name


def is_unicode(encoding: str) -> bool:
    return encoding.startswith(("utf", "ascii"))


def decode_text(data: bytes, encoding: str) -> str:
    try:
        text = data.decode(encoding)
        text.encode()  # UTF-7 can yield lone surrogates, which Arrow rejects
    except UnicodeError:
        raise InputError(f"The file is not {encoding} text. Set another encoding.") from None
    except LookupError, ValueError:
        raise InputError(f"There is no text encoding called {encoding!r:.40}.") from None
    return text
