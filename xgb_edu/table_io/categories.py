"""Category labels for the cells of a text column: missing-value markers and case folding."""

from collections import defaultdict
from collections.abc import Mapping

from .cells import MISSING_MARKERS, NO_RESULT_MARKER
from .guesses import GuessLog
from .read_options import format_quoted_list, quote_text

_SHORT_WORDS = frozenset({"no", "ok", "on", "off", "ja", "si", "sí"})
_BOOLEANS = frozenset({"TRUE", "FALSE", "YES", "NO"})


def assign_labels(
    column: str, row_counts: Mapping[str, int], log: GuessLog, notes: list[str]
) -> dict[str, str]:
    """Map each distinct cell in `row_counts` to its category. Missing cells are omitted."""
    missing_cells = _find_missing_cells(column, row_counts, log, notes)
    cells = sorted(
        (cell for cell in row_counts if cell not in missing_cells), key=lambda cell: -row_counts[cell]
    )
    groups = defaultdict[str, list[str]](list)
    for cell in cells:
        groups[cell.casefold()].append(cell)
    labels = {cell: cell for cell in cells}
    conflicts = [group for group in groups.values() if len(group) > 1]
    if not conflicts:
        return labels
    replacements = {cell: group[0] for group in conflicts for cell in group[1:]}
    result = (
        f"In {quote_text(column)}, letter case is ignored: {format_quoted_list(replacements)} "
        f"{'counts' if len(replacements) == 1 else 'count'} as {format_quoted_list(dict.fromkeys(replacements.values()))}."
    )
    codes = next((group for group in conflicts if not all(map(_is_ordinary_word, group))), None)
    doubt = (
        f"In {quote_text(column)}, {format_quoted_list(codes)} differ only in letter case, and are kept as separate categories."
        if codes
        else ""
    )
    action = f"Ignore letter case in {quote_text(column)}"
    is_applied = log.decide_guess(f"case:{column}", action, notes, result=result, doubt=doubt)
    return labels | replacements if is_applied else labels


def _is_ordinary_word(cell: str) -> bool:
    """Return whether case is insignificant, as in `yes` or `New York`, unlike `Aa`, `AaBb` or `mW`."""
    letters = set(filter(str.isalpha, cell.casefold()))
    has_ordinary_case = all(
        word in (word.lower(), word.upper(), word.capitalize(), word.title()) for word in cell.split()
    )
    return has_ordinary_case and (len(letters) > 2 or cell.casefold() in _SHORT_WORDS)


def _find_missing_cells(
    column: str, row_counts: Mapping[str, int], log: GuessLog, notes: list[str]
) -> set[str]:
    missing_cells = {"", NO_RESULT_MARKER}
    if markers := sorted(MISSING_MARKERS.intersection(row_counts) - missing_cells - {"NA"}):
        alphabetic_markers = [marker for marker in markers if marker.isalpha()]
        result = (
            f"In {quote_text(column)}, {format_quoted_list(alphabetic_markers)} counts as missing."
            if alphabetic_markers
            else ""
        )
        action = f"Read {format_quoted_list(markers)} in {quote_text(column)} as missing"
        if log.decide_guess(f"missing:{column}", action, notes, result=result):
            missing_cells.update(markers)
    if "NA" in row_counts:
        other_cells = [cell for cell in row_counts if cell not in MISSING_MARKERS]
        codes = [cell for cell in other_cells if 2 <= len(cell) <= 5 and cell.isupper()]
        doubt = (
            f"In {quote_text(column)}, “NA” is kept as a category like {format_quoted_list(codes, 2)}, but could mean missing."
            if 2 * len(codes) > len(other_cells) and not _BOOLEANS.issuperset(codes)
            else ""
        )
        result = f"In {quote_text(column)}, “NA” counts as missing."
        action = f"Read “NA” in {quote_text(column)} as missing"
        if log.decide_guess(f"na:{column}", action, notes, result=result, doubt=doubt):
            missing_cells.add("NA")
    return missing_cells
