"""The records that define a chapter, its scenes and their content."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..data.dataset import Dataset
from ..engine.errors import InputError
from ..engine.params import Params
from ..formatting.latex import Formula

# Collapsible sections: each label maps to a function that renders the HTML when the section is opened.
type Sections = Mapping[str, Callable[[], str]]


class Link(NamedTuple):
    label: str
    navigation: str


@dataclass(frozen=True)
class Panels:
    """A scene's content. Strings other than `figures` are escaped unless they are `Markup`."""

    # Displayed side by side: SVG from `SceneContext.render_figure`, or HTML such as a table.
    figures: Sequence[str]
    conclusion: str
    intro: str = ""  # Describes the figures; displayed above the controls.
    formulas: Sequence[Formula | str] = ()  # One line of LaTeX each.
    note: str = ""  # A footnote.
    links: Sequence[Link] = ()
    sections: Sections = field(default_factory=dict)
    # Overrides "next" while the scene has an answer to reveal.
    navigations: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Screen:
    """The content of a scene that has its own HTML layout and, optionally, its own steps."""

    layout: str  # A name that the chapter's style sheet selects on.
    panels: Mapping[str, str]
    sections: Sections = field(default_factory=dict)
    navigations: Mapping[str, str] = field(default_factory=dict)  # Overrides "next" and "back".
    frontend_data: Mapping[str, Any] = field(default_factory=dict)  # Additional keys of the `Frame`.


class UnsupportedDataError(InputError):
    """The data cannot demonstrate a scene. The renderer shows `reason` and offers the scene's default data."""

    def __init__(self, reason: str, links: Sequence[Link] = ()) -> None:
        super().__init__(reason)
        self.links = links  # Additional links that recover from the error.


class ActiveOption(NamedTuple):
    effect: str
    neutral_settings: dict[str, object]  # The settings that disable the option.


class UnsupportedOption(NamedTuple):
    detect: Callable[[Params, Dataset], ActiveOption | None]
    explaining_scene: str = ""  # A scene id in the options chapter.


@dataclass(frozen=True)
class Scene[ContextT = Any]:
    """One screen of a chapter. `ContextT` is `SceneContext`, which depends on this module."""

    id: str  # The value of the URL key `at`.
    title: str
    question: str
    draw: Callable[[ContextT], Panels | Screen]
    dataset: str = ""  # The key of the built-in dataset to use unless the user selects one.
    settings: Mapping[str, Any] = field(default_factory=dict)  # Overrides of that dataset's settings.
    is_optional: bool = False  # The Next button skips optional scenes.
    id_pattern: str = ""  # A regex of additional ids, which `draw` reads from `SceneContext.scene_id`.
    # Options that would make the scene's text false. The renderer rejects the scene while one is active.
    unsupported_options: Sequence[UnsupportedOption] = ()

    def matches_id(self, scene_id: str) -> bool:
        return scene_id == self.id or bool(self.id_pattern and re.fullmatch(self.id_pattern, scene_id))


@dataclass(frozen=True)
class Chapter[ContextT = Any]:
    page: str
    title: str
    question: str
    scenes: tuple[Scene[ContextT], ...] = ()  # Empty for a Streamlit page.
    shared_keys: tuple[str, ...] = ()  # URL keys that its scenes share, without a scene prefix.
    preferences: tuple[str, ...] = ()  # The `shared_keys` that keep their value when the dataset changes.
    style: str = ""  # A style sheet's path, relative to the package.
    # Resolves the keys of the chapter's own datasets in links.
    find_dataset: Callable[[str], Dataset | None] = lambda key: None
    # The loaded models that it supports. Most chapters sum our g and h, which must then match the model's.
    models: Literal["any", "checked", "none"] = "checked"
    shows_notation_switch: bool = False  # In the footer; the course menu always has one.

    @property
    def required_scenes(self) -> list[Scene[ContextT]]:
        return [scene for scene in self.scenes if not scene.is_optional]
