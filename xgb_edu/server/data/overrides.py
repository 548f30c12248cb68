"""One checkbox for each guess that drops or changes data."""

from dataclasses import replace

import streamlit as st

from ...formatting.names import escape_markdown
from ...table_io.guesses import Guess
from ...table_io.read_options import ReadOptions
from ...table_io.table import Table
from .draft import UploadDraft

VISIBLE_GUESS_COUNT = 4
_OVERRIDES_KEY = "guess overrides"


def add_overrides(draft: UploadDraft, read_options: ReadOptions) -> ReadOptions:
    """Return `read_options` with the user's decisions on guesses."""
    overrides = _get_overrides(draft).values()
    return replace(
        read_options,
        undo=tuple(guess.name for guess in overrides if not guess.is_applied),
        apply=tuple(guess.name for guess in overrides if guess.is_applied),
    )


def show_guess_controls(draft: UploadDraft, table: Table | None) -> None:
    """Show the checkboxes. If parsing failed, `table` is None: show the overrides, which may be the cause."""
    guesses = table.guesses if table else tuple(_get_overrides(draft).values())
    if not guesses:
        return
    with st.container(horizontal=True, key="guesses"):
        for guess in guesses[:VISIBLE_GUESS_COUNT]:
            _show_checkbox(draft, guess)
    if collapsed_guesses := guesses[VISIBLE_GUESS_COUNT:]:
        with st.expander(f"Other guesses ({len(collapsed_guesses):,})"), st.container(horizontal=True):
            for guess in collapsed_guesses:
                _show_checkbox(draft, guess)


def _get_overrides(draft: UploadDraft) -> dict[str, Guess]:
    return dict(draft.widget_values.get(_OVERRIDES_KEY, {}))


def _show_checkbox(draft: UploadDraft, guess: Guess) -> None:
    key = f"{draft.widget_prefix} guess {guess.name}"

    def save_override() -> None:
        override = replace(guess, is_applied=st.session_state[key])
        draft.widget_values[_OVERRIDES_KEY] = _get_overrides(draft) | {guess.name: override}

    st.session_state[key] = guess.is_applied
    st.checkbox(escape_markdown(guess.action), key=key, on_change=save_override, wrap=True)
