"""Shorten and escape user-supplied text for display, and format node names."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, count
from unicodedata import bidirectional, east_asian_width

_BIDI_ISOLATE_START, _BIDI_ISOLATE_END = "\u2068", "\u2069"
_WORD_PATTERN = re.compile(r"\d+|[A-Z]?[^\W\d_A-Z]+|\S")


def shorten_text(text: str, limit: int = 32) -> str:
    """Return `text` as a single line at most `limit` columns wide.

    The suffix is preserved, because names often differ there. Use `NameShortener` for the names of a dataset.
    """
    return _isolate_bidi(_truncate_middle(to_single_line(text), limit))


class NameShortener:
    """A callable like `shorten_text` that gives each of `names` a distinct label."""

    def __init__(self, names: Iterable[str]) -> None:
        self._lines = {name: to_single_line(name) for name in names}
        self._labels_by_limit: dict[int, dict[str, str]] = {}

    def __call__(self, name: str, limit: int = 32) -> str:
        if limit not in self._labels_by_limit:
            self._labels_by_limit[limit] = self._disambiguate_names(limit)
        label = self._labels_by_limit[limit].get(name)
        return _isolate_bidi(label) if label else shorten_text(name, limit)

    def _disambiguate_names(self, limit: int) -> dict[str, str]:
        """Return alternative labels for the names whose truncations to `limit` collide."""
        names_by_label: dict[str, list[str]] = {}
        for name, line in self._lines.items():
            names_by_label.setdefault(_truncate_middle(line, limit), []).append(name)
        labels, used_labels = dict[str, str](), set(names_by_label)
        for group in (group for group in names_by_label.values() if len(group) > 1):
            for candidate_labels in _generate_label_candidates([self._lines[name] for name in group], limit):
                if len(set(candidate_labels) - used_labels) == len(group):
                    break
            labels |= dict(zip(group, candidate_labels, strict=True))
            used_labels.update(candidate_labels)
        return labels


def _generate_label_candidates(lines: list[str], limit: int) -> Iterator[list[str]]:
    """Yield labels for `lines`: from the first differing word, then of all differing words, then numbered."""

    def truncate_with_suffix(line: str, suffix: str) -> str:
        max_width = limit - 1 - limit // 3
        suffix = (
            suffix
            if measure_width(suffix) <= max_width
            else suffix[: _count_fitting_chars(suffix, max_width - 1)].rstrip() + "…"
        )
        return f"{line[: _count_fitting_chars(line, max(0, limit - 1 - measure_width(suffix)))].rstrip()}…{suffix}"

    mismatches = (len(set(chars)) > 1 for chars in zip(*lines, strict=False))
    prefix_length = [*mismatches, True].index(True)
    straddling_words = (
        word
        for line in lines
        for word in _WORD_PATTERN.finditer(line)
        if word.start() < prefix_length < word.end()
    )
    word_start = min((word.start() for word in straddling_words), default=prefix_length)
    for start in (word_start, prefix_length):
        yield [truncate_with_suffix(line, line[start:]) for line in lines]
    shared_words = set.intersection(*(set(_WORD_PATTERN.findall(line)) for line in lines))
    yield [
        truncate_with_suffix(
            line, "…".join(token for token in _WORD_PATTERN.findall(line) if token not in shared_words)
        )
        for line in lines
    ]
    for start in count(1, len(lines)):
        yield [
            f"{_truncate_middle(line, limit - len(f' #{number}'))} #{number}"
            for number, line in enumerate(lines, start)
        ]


def to_single_line(text: str) -> str:
    stripped_text = text.replace(_BIDI_ISOLATE_START, "").replace(_BIDI_ISOLATE_END, "")
    return "".join(char if char.isprintable() else " " for char in stripped_text)


def _truncate_middle(line: str, limit: int) -> str:
    if measure_width(line) <= limit:
        return line
    limit = max(limit, 1)
    start = len(line) - _count_fitting_chars(line[::-1], limit // 3)
    while line[start - 1 : start + 1].isdecimal() and measure_width(line[start:]) < limit // 2:
        start -= 1  # Otherwise "12 months" would become "…2 months".
    tail = line[start:]
    return f"{line[: _count_fitting_chars(line, limit - 1 - max(limit // 3, measure_width(tail)))]}…{tail}"


def _isolate_bidi(line: str) -> str:
    # Without isolation, right-to-left text reorders adjacent operators and numbers: "15− > name".
    is_right_to_left = any(bidirectional(char) in ("R", "AL", "AN") for char in line)
    return _BIDI_ISOLATE_START + line + _BIDI_ISOLATE_END if is_right_to_left else line


def measure_width(line: str) -> int:
    """Return the display width of `line` in columns. An East Asian wide character counts as two."""
    return len(line) if line.isascii() else sum(1 + (east_asian_width(char) in "WF") for char in line)


def _count_fitting_chars(line: str, max_width: int) -> int:
    """Return the number of leading characters of `line` that fit in `max_width` columns."""
    return sum(end <= max_width for end in accumulate(map(measure_width, line[:max_width])))


def escape_markdown(text: str) -> str:
    # U+2060 stops Streamlit from converting text to links, arrows and emoji. It is never inserted in a number.
    joined_text = re.sub(
        r"(?i)www\.|@|(?<!\d):(?=\S)|:(?=[^\s\d])|[<>~-](?=[-=>])", lambda match: match[0] + "\u2060", text
    )
    return re.sub(r"[!-/:-@\[-`{-~]", lambda match: "\\" + match[0], joined_text)


def format_node_name(path: str) -> str:
    return f"node {path}" if path else "the root"
