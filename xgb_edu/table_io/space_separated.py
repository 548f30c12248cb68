"""Conversion of space-separated text to tab-separated text. A cell may contain spaces."""

import re
from itertools import pairwise
from typing import NamedTuple

from .cells import is_number

ALIGNMENT_SAMPLE_SIZE = 1000
_WIDE_GAP_PATTERN = re.compile(r"\s{2,}|\t")


class _Span(NamedTuple):
    start: int
    end: int


def split_tokens(line: str, quote: str) -> list[str]:
    return re.findall(rf"(?:{quote}[^{quote}]*{quote})+\S*|\S+", line) if quote in line else line.split()


def convert_to_tabs(lines: list[str], quote: str) -> list[str]:
    """Split `lines` at every space, unless wide gaps or the alignment give more consistent columns."""
    sample = [line.rstrip() for line in lines[:ALIGNMENT_SAMPLE_SIZE] if line.strip()]
    wide_gap_indices = [index for index, line in enumerate(sample) if _WIDE_GAP_PATTERN.search(line)]
    # Titles and footers have no wide gaps, but the header or the longest row may have none either.
    for start in (max(wide_gap_indices[0] - 1, 0), wide_gap_indices[0]) if wide_gap_indices else ():
        table = sample[start : max(wide_gap_indices[-1] + 1, len(sample) - 1)]
        for block in (sample[start:], table, sample[start : wide_gap_indices[-1] + 1]):
            token_counts = {len(split_tokens(line, quote)) for line in block}
            boundaries = _find_column_boundaries(block) if len(block) > 1 else []
            # Rows can have equal token counts by chance, but then the tokens are not aligned.
            if token_counts != {len(boundaries) + 1} and _is_rectangular(
                [_WIDE_GAP_PATTERN.split(line.strip()) for line in block]
            ):
                return [_WIDE_GAP_PATTERN.sub("\t", line.strip()) for line in lines]
            if len(token_counts) == 1:
                if len(block) > 1 and block[-1] is sample[-1]:
                    return ["\t".join(split_tokens(line, quote)) for line in lines]
            elif boundaries and _is_rectangular([_split_at_boundaries(line, boundaries) for line in block]):
                return [
                    "\t".join(_split_at_boundaries(line, boundaries) or _WIDE_GAP_PATTERN.split(line.strip()))
                    for line in lines
                ]
    return ["\t".join(split_tokens(line, quote)) for line in lines]


def _is_rectangular(rows: list[list[str]]) -> bool:
    """Return whether all `rows` have the same cell count and no cell evidently holds several values."""

    def has_several_values(cell: str) -> bool:
        has_several_numbers = " " in cell and all(map(is_number, cell.split())) and not is_number(cell)
        return has_several_numbers or bool(_WIDE_GAP_PATTERN.search(cell))

    return len(set(map(len, rows))) == 1 < len(rows[0]) and not any(
        has_several_values(cell) for row in rows for cell in row
    )


def _find_column_boundaries(lines: list[str]) -> list[int]:
    """Return the offsets at which every line has a space between two columns."""
    filled_offsets = {
        index for line in lines for index, character in enumerate(line[:10_000]) if character != " "
    }
    occupancy = "".join(
        "x" if index in filled_offsets else " " for index in range(max(filled_offsets, default=0) + 1)
    )
    spans = [_Span(*match.span()) for match in re.finditer("x+", occupancy)]
    is_right_aligned = len(set(map(len, lines))) == 1
    row_name_mask = [False] + [True] * (len(lines) - 1)  # row names fill every line but the header

    def is_same_column(left: _Span, right: _Span) -> bool:
        """Return whether two spans are one column: at most one space apart, and not both in every line."""
        pairs = [(line[slice(*left)].rstrip(), line[slice(*right)].rstrip()) for line in lines]
        filled_pairs = [
            (left_text, right_text) for left_text, right_text in pairs if left_text and right_text
        ]
        is_adjacent = all(
            left.start + len(left_text) + 1 == right.start and right_text[0] != " "
            for left_text, right_text in filled_pairs
        )
        if right.start - left.end > 1 or not is_adjacent or len(filled_pairs) == len(lines):
            return False
        # A header word with no data below it, one space from two columns, is assigned by the alignment.
        has_left, has_right = map(any, zip(*pairs[1:], strict=True))
        if is_right_aligned and has_left and not has_right:
            return right.end + 1 not in filled_offsets
        if not is_right_aligned and has_right and not has_left:
            return left.start - 2 not in filled_offsets
        return left != spans[0] or [bool(left_text) for left_text, _ in pairs] != row_name_mask

    return [left.end for left, right in pairwise(spans) if not is_same_column(left, right)]


def _split_at_boundaries(line: str, boundaries: list[int]) -> list[str]:
    """Return the cells of `line`, or an empty list if a boundary falls inside a word."""
    if any(line[boundary : boundary + 1].strip() for boundary in boundaries):
        return []
    return [line[start:end].strip() for start, end in pairwise([0, *boundaries, len(line)])]
