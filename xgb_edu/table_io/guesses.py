"""The policy for every guess that drops or changes data.

A guess is applied only on strong evidence. Otherwise the data is kept and a note reports the ambiguity.
`ReadOptions.undo` and `ReadOptions.apply` override either decision by the guess's name.
"""

from dataclasses import dataclass, field, replace

from .read_options import ReadOptions


@dataclass(frozen=True)
class Guess:
    name: str  # `kind` for rows, `kind:column` for the cells of one column
    action: str  # what applying it does, in the imperative: the label of its control
    is_applied: bool
    note: str = ""  # empty if the user rejected it, or if it reads only standard notation

    def matches_name(self, name: str) -> bool:
        """Return whether `name` is this guess's name or its kind, which matches every column."""
        return name in (self.name, self.name.partition(":")[0])


@dataclass
class GuessLog:
    """Decides and records the guesses of one read of a file."""

    read_options: ReadOptions
    guesses: list[Guess] = field(default_factory=list)
    restored_lines: set[int] = field(default_factory=set)  # by `undo`; no later guess skips them

    def get_override(self, name: str) -> bool | None:
        """Return the user's decision on `name`, or None. A full name takes precedence over a kind."""
        for key in (name, name.partition(":")[0]):
            if key in self.read_options.undo or key in self.read_options.apply:
                return key not in self.read_options.undo
        return None

    def decide_guess(
        self, name: str, action: str, notes: list[str], *, result: str = "", doubt: str = ""
    ) -> bool:
        """Return whether to apply the guess, and append its note to `notes`.

        `result` is the note for an applied guess. `doubt` is the note for one that lacks strong
        evidence, and must be empty exactly when the evidence is strong.
        """
        override = self.get_override(name)
        is_applied = not doubt if override is None else override
        note = result if is_applied else doubt if override is None else ""
        self.guesses.append(Guess(name, action, is_applied, note))
        if note:
            notes.append(note)
        return is_applied


def adapt_to_model(read_options: ReadOptions) -> ReadOptions:
    """Read `NA` as missing, as pandas did in training. It is restored later if the model has that category."""
    return replace(read_options, apply=(*read_options.apply, "na"))
