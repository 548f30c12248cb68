"""Convert the LaTeX of `rendering.formulas` to one line of plain text for a terminal."""

import re
from collections import deque

_TOKEN_PATTERN = re.compile(r"\\[a-zA-Z]+|\\.|.", re.DOTALL)
_SYMBOLS = {
    "lambda": "λ",
    "gamma": "γ",
    "alpha": "α",
    "eta": "η",
    "mu": "μ",
    "sum": "Σ",
    "cdot": "·",
    "approx": "≈",
    "times": "×",
    "ldots": "…",
    "quad": " ",
    ",": " ",
    ";": " ",
    "!": "",
    "left": "",
    "right": "",
}
_FONT_COMMANDS = {"text", "mathrm", "operatorname"}


def to_plain_text(latex: str) -> str:
    latex = re.sub(r" *\\qquad", "; ", latex)  # This command separates two equations.
    return " ".join(_parse_group(deque(_TOKEN_PATTERN.findall(latex))).split()).replace("-", "−")


def _parse_group(tokens: deque[str]) -> str:
    text = ""
    while tokens and tokens[0] != "}":
        follows_name = text[-1:].isalpha() and tokens[0].endswith("frac")
        atom = _parse_atom(tokens)
        text += f"({atom})" if follows_name else atom  # For example, ln(a / b).
    if tokens:
        tokens.popleft()
    return text


def _parse_atom(tokens: deque[str]) -> str:
    token = tokens.popleft()
    if token == "{":
        return _parse_group(tokens)
    if token in "^_":
        script = _parse_atom(tokens)
        return {"^2": "²", "^*": "*"}.get(token + script, token + _parenthesize_text(script, " -"))
    if not token.startswith("\\"):
        return token
    name = token[1:]
    if name.endswith("frac"):
        numerator, denominator = _parse_atom(tokens), _parse_atom(tokens)
        numerator = f"({numerator})" if numerator.startswith("-") else numerator
        return (
            "½"
            if (numerator, denominator) == ("1", "2")
            else f"{_parenthesize_text(numerator)} / {_parenthesize_text(denominator)}"
        )
    if name == "hat":
        letter = _parse_atom(tokens)
        return "ŷ" if letter == "y" else letter + "\u0302"
    return _parse_atom(tokens) if name in _FONT_COMMANDS else _SYMBOLS.get(name, name)


def _parenthesize_text(text: str, separators: str = " ") -> str:
    """Parenthesize `text` if it has one of `separators` outside parentheses."""
    top_level_text, match_count = text, 1
    while match_count:
        top_level_text, match_count = re.subn(r"\([^()]*\)", "", top_level_text)
    return f"({text})" if set(top_level_text) & set(separators) else text
