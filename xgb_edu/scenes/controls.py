"""Controls of a scene. Reading a control's value also declares it; the value is stored in the URL."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..engine.errors import InputError
from ..formatting.numbers import format_number
from .scene import Chapter, Link, Scene
from .state import SceneState
from .url_state import POSITION_KEYS, build_navigation

MAX_TEXT_LENGTH = 200
MAX_STATIC_SLIDER_STOPS = 61


@dataclass(frozen=True)
class Control:
    kind: str  # slider, choice, buttons, toggle, text, number or button
    key: str
    label: str
    value: str
    options: Mapping[str, str] = field(default_factory=dict)  # Maps each URL value to its label.
    attributes: Mapping[str, object] = field(default_factory=dict)
    message: str = ""  # Displayed beside the control.

    @property
    def selected_index(self) -> int:
        return list(self.options).index(self.value)

    @property
    def options_json(self) -> str:
        return json.dumps(list(self.options.items()), ensure_ascii=False)

    def build_navigation_to(self, value: str) -> str:
        return build_navigation(**{self.key: value})


def parse_integer(label: str, low: int, high: int, text: str) -> int:
    if not (text.isdecimal() and len(text) < 20 and low <= int(text) <= high):
        raise InputError(f"{label} must be an integer from {low:,} to {high:,}; got {text!r:.40}.")
    return int(text)


class ControlRegistry:
    def __init__(self, state: SceneState, chapter: Chapter, scene: Scene) -> None:
        self.state, self.chapter, self.scene = state, chapter, scene
        self.controls: list[Control] = []
        self.resets: dict[str, list[str]] = {}
        # Tests assert that each key which a link, a reset or a drag refers to is declared by its scene.
        self.declared_keys = {*POSITION_KEYS, *chapter.shared_keys}
        self.referenced_keys: set[str] = set()
        self.animated_slider: Control | None = None  # The slider that the Play button advances.

    def resolve_key(self, name: str) -> str:
        return name if name in (*POSITION_KEYS, *self.chapter.shared_keys) else f"{self.scene.id}.{name}"

    def declare_key(self, name: str) -> str:
        """Return the URL key of a control that this scene reads."""
        self.declared_keys.add(key := self.resolve_key(name))
        return key

    def reference_key(self, name: str) -> str:
        """Return the URL key of a control that a link, a reset or a drag writes."""
        self.referenced_keys.add(key := self.resolve_key(name))
        return key

    def get_raw_value(self, name: str) -> str:
        """Return the URL value of control `name`, or "" if it is unset."""
        return self.state.query.get(self.declare_key(name), "")[:MAX_TEXT_LENGTH]

    def link_to_values(self, label: str, **values: object) -> Link:
        """Return a link that sets this scene's controls to `values`. None resets a control to its default."""
        return Link(
            label, build_navigation(**{self.reference_key(name): value for name, value in values.items()})
        )

    def reset_on_change(self, name: str, *dependent_names: str) -> None:
        """Reset the controls in `dependent_names` to their defaults whenever control `name` changes."""
        self.resets.setdefault(self.reference_key(name), []).extend(map(self.reference_key, dependent_names))

    def add_control(
        self, kind: str, name: str, label: str, value: str, animated: bool = False, **fields: Any
    ) -> None:
        """Declare a control. One with fewer than two `options` is not displayed."""
        key = self.declare_key(name)
        if "options" not in fields or len(fields["options"]) > 1:
            self.controls.append(Control(kind, key, label, value, **fields))
            if animated:
                self.animated_slider = self.controls[-1]

    def add_slider(
        self,
        name: str,
        label: str,
        values: Iterable[Any],
        default: Any,
        format_value: Callable[[Any], str] = format_number,
        animated: bool = False,
    ) -> Any:
        """Add a slider over `values` and `default`, and return the stop nearest to the URL value."""
        sorted_values = sorted(np.asarray([*values]).tolist())
        if self.state.client.is_static:
            sorted_values = (
                sorted_values[:: len(sorted_values) // (MAX_STATIC_SLIDER_STOPS + 1) + 1] + sorted_values[-1:]
            )
        stops = {f"{value:.6g}": value for value in (*sorted_values, default)}
        stops = dict(sorted(stops.items(), key=lambda stop: stop[1]))
        try:
            requested_value = float(self.get_raw_value(name) or default)
        except ValueError:
            requested_value = default
        selected_stop = min(stops, key=lambda stop: abs(stops[stop] - requested_value))
        self.add_control(
            "slider",
            name,
            label,
            selected_stop,
            animated,
            options={stop: format_value(value) for stop, value in stops.items()},
        )
        return stops[selected_stop]

    def add_choice[T](
        self, name: str, label: str, options: Mapping[T, str], default: T | None = None, kind: str = "choice"
    ) -> T:
        """Add a menu, or a button group with kind="buttons", and return the selected key of `options`."""
        values = {str(value): value for value in options}
        selected_text = next(
            (text for text in (self.get_raw_value(name), str(default)) if text in values), next(iter(values))
        )
        self.add_control(
            kind, name, label, selected_text, options={text: options[value] for text, value in values.items()}
        )
        return values[selected_text]

    def add_toggle(self, name: str, label: str, default: bool = False) -> bool:
        is_enabled = {"1": True, "0": False}.get(self.get_raw_value(name), default)
        self.add_control("toggle", name, label, str(int(is_enabled)))
        return is_enabled

    def add_text_input(self, name: str, label: str, message: str = "") -> str:
        self.add_control(
            "text",
            name,
            label,
            self.get_raw_value(name),
            message=message,
            attributes={"maxlength": MAX_TEXT_LENGTH},
        )
        return self.get_raw_value(name)

    def add_integer_input(self, name: str, label: str, low: int, high: int, default: int) -> int:
        value = self.state.parse_key(self.resolve_key(name), parse_integer, label, low, high)
        value = default if value is None else value
        self.add_control("number", name, label, str(value), attributes={"min": low, "max": high})
        return value

    def add_buttons(self, *links: Link) -> None:
        self.controls += [Control("button", "", link.label, link.navigation) for link in links]

    def find_control(self, name: str) -> Control | None:
        key = self.reference_key(name)
        return next((control for control in self.controls if control.key == key), None)

    def get_slider_values(self, name: str) -> Sequence[float]:
        control = self.find_control(name)
        if control is None:
            return []
        # The label of a step is its round number.
        stops = control.options.values() if name == "step" else control.options
        return list(map(float, stops))
