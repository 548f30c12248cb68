"""Classification and parsing of one cell: a missing value, a number, a date or text."""

import re
import unicodedata
from typing import NamedTuple

NO_RESULT_MARKER = "#NO RESULT"  # marks a formula whose result the workbook does not store
MISSING_MARKERS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", r"\N"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", NO_RESULT_MARKER}
)
# In a text column, the additional markers can be valid categories.
NUMERIC_MISSING_MARKERS = MISSING_MARKERS | {
    "-",
    "--",
    "–",
    "—",
    ".",
    "..",
    "na",
    "n.a.",
    "None",
    "none",
    "missing",
}

CURRENCY_PATTERN = "[A-Z]{0,2}[$]|[¢-¥฿\u20a0-\u20c0￡￥]"  # valid for both `re` and Arrow

_MONTH_PATTERN = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME_PATTERN = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[+-]\d\d:?\d\d)?"
_DATE_PATTERN = re.compile(
    rf"(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){{1,2}}|\d{{4}}-[01]\d|\d{{4}}年\d\d?月(?:\d\d?日)?"
    rf"|(?:\d\d?[ -])?{_MONTH_PATTERN}[ -](?:\d\d?,? )?(?:\d\d){{1,2}})(?:[T ,]+{_TIME_PATTERN})?|{_TIME_PATTERN}",
    re.IGNORECASE,
)
_PUNCTUATION_TRANSLATION = str.maketrans("−–－＋．，\u202f\u2009’", "---+.,  '")

ACCOUNTING_ZERO_PATTERN = re.compile(rf"({CURRENCY_PATTERN}) *[-–—]|[-–—] *({CURRENCY_PATTERN})")


def _compile_number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    indian_grouping = r"(?!0)\d\d?(?:,\d\d)+,\d{3}|" if thousands == "," else ""  # 12,50,000
    integer_part = rf"{indian_grouping}(?!0)\d{{1,3}}(?:[{thousands} ']\d{{3}})+|\d+"
    return re.compile(
        rf"(?P<sign>[-+]?)(?P<currency>(?:{CURRENCY_PATTERN})?) ?(?P<inner_sign>-?)"
        rf"(?P<digits>(?:(?:{integer_part})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?|(?i:inf(?:inity)?\b))"
        rf"(?P<trailing_sign>-?) ?(?P<unit>(?:[%‰°℃]|{CURRENCY_PATTERN}|[^\W\d_])(?:[^\W\d_]|[/.]){{0,7}}(?:(?<=m)[23])?)?"
    )


_NUMBER_PATTERNS = {".": _compile_number_pattern(".", ","), ",": _compile_number_pattern(",", ".")}


class ParsedNumber(NamedTuple):
    value: float
    unit: str = ""


def normalize_text(text: str) -> str:
    """Return `text` in NFC form, with no-break spaces replaced and NUL and Ctrl-Z removed."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\0", "").replace("\x1a", "")


def parse_number(cell: str, decimal: str) -> ParsedNumber | None:
    """Parse formats such as 1,234.5, −3, (3), 3-, $3, 3%, 3 kg and `$ -` (zero), or return None."""
    is_parenthesized = cell.startswith("(") and cell.endswith(")")
    text = cell[1:-1] if is_parenthesized else cell
    match = _NUMBER_PATTERNS[decimal].fullmatch(
        text if text.isascii() else text.translate(_PUNCTUATION_TRANSLATION)
    )
    if not match:
        zero_match = ACCOUNTING_ZERO_PATTERN.fullmatch(text)
        return ParsedNumber(0.0, zero_match[1] or zero_match[2]) if zero_match else None
    sign, currency, inner_sign, digits, trailing_sign, unit = match.groups("")
    if trailing_sign and unit:  # 4-door
        return None
    ungrouped_digits = digits.replace("," if decimal == "." else ".", "").replace(" ", "").replace("'", "")
    value = float(ungrouped_digits.replace(",", "."))
    return ParsedNumber(
        -value if is_parenthesized or "-" in (sign, inner_sign, trailing_sign) else value, currency + unit
    )


def is_number(cell: str) -> bool:
    return any(parse_number(cell, decimal) for decimal in _NUMBER_PATTERNS)


def is_date(cell: str) -> bool:
    return bool(_DATE_PATTERN.fullmatch(cell))
