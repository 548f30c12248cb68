"""The result of checking one submission, as text, HTML or JSON."""

import re
import textwrap
from dataclasses import dataclass, field
from html import escape
from typing import Any

from .grading import TaskResult
from .model_comparison import ModelDifference

STATUS_LABELS = {"passed": "pass", "failed": "FAIL", "timeout": "FAIL", "missing": "todo", "blocked": "todo"}
_LABEL_COLORS = {"pass": "#009e73", "FAIL": "#e0531b", "todo": "#8b8f99"}
_CONTROL_CHARACTER_PATTERN = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def remove_control_characters(text: str) -> str:
    """Make a student's text safe to print on a terminal."""
    return _CONTROL_CHARACTER_PATTERN.sub(" ", text)


@dataclass(repr=False)
class Report:
    tasks: dict[str, TaskResult] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # Errors outside the tasks' functions.
    model: ModelDifference | None = None

    def count_tasks(self, is_optional: bool = False) -> tuple[int, int]:
        """Return the number of required or optional tasks that passed, and the number that were checked."""
        results = [result["passed"] for result in self.tasks.values() if result["optional"] == is_optional]
        return sum(results), len(results)

    @property
    def passed(self) -> bool:
        return all(result["passed"] or result["optional"] for result in self.tasks.values())

    def format_summary(self) -> str:
        counts = {"required": self.count_tasks(), "optional": self.count_tasks(is_optional=True)}
        parts = [f"{passed} of {total} {kind}" for kind, (passed, total) in counts.items() if total]
        return f"Passed {' and '.join(parts)} tasks."

    def to_dict(self) -> dict[str, Any]:
        model = self.model and {key: value for key, value in self.model.items() if key != "figures"}
        return {"passed": self.passed, "tasks": self.tasks, "notes": self.notes, "model": model}

    def __repr__(self) -> str:
        lines = [f"note  {note}" for note in self.notes]
        for name, result in self.tasks.items():
            first_line, _, details = result["message"].partition("\n")
            optional_label = " (optional)" if result["optional"] else ""
            lines.append(f"{STATUS_LABELS[result['status']]}  {name}{optional_label}: {first_line}")
            lines += textwrap.indent(details, " " * 8).splitlines()
        if self.model:
            lines += ["", self.model["message"], f"Open that step while `xgb-edu` runs: {self.model['url']}"]
        return remove_control_characters("\n".join([*lines, "", self.format_summary()]))

    def _repr_html_(self) -> str:
        parts = [f"<p><b>Note:</b> {escape(note)}</p>" for note in self.notes]
        for name, result in self.tasks.items():
            first_line, _, details = result["message"].partition("\n")
            label, optional_label = (
                STATUS_LABELS[result["status"]],
                " (optional)" if result["optional"] else "",
            )
            parts.append(
                f'<div><b style="color: {_LABEL_COLORS[label]}">{label}</b> '
                f"<code>{name}</code>{optional_label}: {escape(first_line)}</div>"
            )
            if details:
                parts.append(f'<pre style="white-space: pre-wrap; margin: 0.4em 2em">{escape(details)}</pre>')
        parts.append(f"<p><b>{self.format_summary()}</b></p>")
        if self.model:
            trees, curves = "".join(self.model["figures"][:2]), "".join(self.model["figures"][2:])
            parts.append(f"<p>{escape(self.model['message'])} That node is outlined.</p><div>{trees}</div>")
            if curves:
                parts.append(
                    "<p>These are the gains at that node. Yours come from your compute_split_gain, with your g and h. "
                    f"A vertical line marks a chosen split.</p><div>{curves}</div>"
                )
            parts.append(
                f'<p><a href="{escape(self.model["url"])}" target="_blank">Open that step in the player</a> '
                "while <code>xgb-edu</code> runs.</p>"
            )
        # This class stops a notebook's MathJax from typesetting a student's dollar signs.
        return remove_control_characters(f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>')

    def render_page(self, title: str) -> str:
        title = escape(remove_control_characters(title))
        return (
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
            "<style>body { font: 16px/1.5 system-ui; max-width: 56em; margin: 2em auto; padding: 0 1em } "
            f"svg {{ vertical-align: top }}</style><h1>{title}</h1>{self._repr_html_()}</html>"
        )
