"""The one table of symbols that differ between this course's notation and the paper's.

`symbols.weight` is a symbol as plain text and `latex_symbols.weight` as LaTeX, both in the active notation. Read them
while a scene is drawn, never at import time.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple

from numpy.typing import NDArray

from ..engine.errors import InputError
from .numbers import format_number

type Notation = Literal["default", "paper"]


class Symbol(NamedTuple):
    text: str
    latex: str


class SymbolEntry(NamedTuple):
    default: Symbol
    paper: Symbol  # Chen and Guestrin (2016)


SYMBOLS = frozendict(
    round=SymbolEntry(Symbol("k", "k"), Symbol("t", "t")),
    loss=SymbolEntry(Symbol("L", "L"), Symbol("l", "l")),
    tree=SymbolEntry(Symbol("T", "T"), Symbol("fₜ", "f_t")),  # The new tree as a function, as in T(x).
    weight=SymbolEntry(Symbol("T", "T"), Symbol("w", "w")),
    optimal_weight=SymbolEntry(Symbol("T*", "T^*"), Symbol("w*", "w^*")),
    weight_j=SymbolEntry(Symbol("Tⱼ", "T_j"), Symbol("wⱼ", "w_j")),
    optimal_weight_j=SymbolEntry(Symbol("Tⱼ*", "T_j^*"), Symbol("wⱼ*", "w_j^*")),
    leaf_count=SymbolEntry(Symbol("J", "J"), Symbol("T", "T")),
    sample_weight=SymbolEntry(Symbol("w", "w"), Symbol("v", "v")),  # The paper reserves w for leaf weights.
    penalty=SymbolEntry(Symbol("penalty", r"\text{penalty}"), Symbol("Ω", r"\Omega")),
    # The gain that XGBoost reports and compares with `gamma`.
    gain=SymbolEntry(Symbol("gain", r"\text{gain}"), Symbol("reported gain", r"\text{reported gain}")),
    # Equation 7: half the reported gain, minus γ.
    net_gain=SymbolEntry(
        Symbol("½·gain\u00a0−\u00a0γ", r"\tfrac{1}{2}\text{gain} - \gamma"), Symbol("Gain", r"\text{Gain}")
    ),
)

_active_notation: ContextVar[Notation] = ContextVar("notation", default="default")


class _ActiveSymbols:
    def __init__(self, form: Literal["text", "latex"]) -> None:
        self._form = form

    def __getattr__(self, name: str) -> str:
        if name not in SYMBOLS:
            raise AttributeError(f"There is no symbol named {name!r}.")
        return getattr(getattr(SYMBOLS[name], get_notation()), self._form)


symbols, latex_symbols = _ActiveSymbols("text"), _ActiveSymbols("latex")


def get_notation() -> Notation:
    return _active_notation.get()


def is_paper_notation() -> bool:
    return get_notation() == "paper"


def parse_notation(text: str) -> Notation:
    if text not in ("paper", "default"):
        raise InputError(f"notation must be paper or default; got {text!r:.40}.")
    return "paper" if text == "paper" else "default"


@contextmanager
def use_notation(notation: Notation) -> Iterator[None]:
    """Activate `notation` in the current thread."""
    token = _active_notation.set(notation)
    try:
        yield
    finally:
        _active_notation.reset(token)


def compute_net_gain[T: (float, NDArray)](gain: T, gamma: float) -> T:
    """Return equation 7's gain from XGBoost's `gain` and its parameter `gamma`, which is 2γ."""
    return (gain - gamma) / 2


def format_gain(gain: float, gamma: float) -> str:
    """Format XGBoost's `gain` for a sentence. The paper's notation leads with equation 7's gain."""
    if not is_paper_notation():
        return format_number(gain)
    return f"{format_number(compute_net_gain(gain, gamma))} (XGBoost reports {format_number(gain)})"
