"""Render one URL state as a frame: its panels as HTML, and the navigations that lead from it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NotRequired, TypedDict, cast
from weakref import WeakKeyDictionary

from markupsafe import Markup

from ..data.dataset import Dataset
from ..engine.errors import InputError
from ..engine.params import get_param_spec
from ..formatting.glossary import select_names_with_terms
from ..formatting.latex import render_equations
from ..formatting.notation import get_notation, use_notation
from ..rendering import canvas
from ..rendering.html import render_template
from ..training.cost import CostLimitError
from .cache import Cache
from .client import ClientContext
from .context import SceneContext
from .controls import Control
from .scene import Chapter, Link, Panels, Scene, Screen, UnsupportedDataError
from .sidebar import render_sidebar
from .state import MissingUploadError, SceneState
from .unsupported_options import reject_options
from .url_state import DATA_KEYS, FRONTEND_KEYS, POSITION_KEYS, SETTING_KEYS, Query, build_navigation

# The widths of the header's scene strip at 1366 px and of one dot in it, in characters.
STRIP_CHARACTER_COUNT, DOT_CHARACTER_COUNT = 120, 2.6

_TOOLBAR_CACHE = Cache(4e6, ttl_seconds=3600)
_names_by_dataset: WeakKeyDictionary[Dataset, list[str]] = WeakKeyDictionary()


class Frame(TypedDict):
    """The JSON object that the frontend displays. The scripts in `static/` read these keys by name."""

    page: str
    step: str  # Identifies the scene or, in the player, the step.
    scene: str  # "page/id". Unlike `step`, it is the same for all steps or problems of a scene.
    solved: str  # See `SceneContext.solved_problem_id`.
    title: str
    layout: str
    panels: dict[str, str]  # HTML by panel name.
    moves: dict[str, str]  # Navigations by action, such as "next" or "play".
    resets: dict[str, list[str]]  # For each URL key, the keys to clear when it changes.
    carried: dict[str, str] | None  # The query that persists across chapters.
    passing: bool  # True for a transient error.
    refused: dict[str, str]  # An error message for each ignored URL key.
    names: list[str]  # Names in the data that must not be marked as glossary terms.
    fix: str  # A navigation that normalizes the URL.

    playDelay: NotRequired[int]  # The milliseconds for which Play shows this frame.

    # The player adds these keys through `Screen.frontend_data`.
    address: NotRequired[str]  # The current step's address.
    ahead: NotRequired[int]  # The number of frames to prefetch.
    walk: NotRequired[Any]  # The data of the split cursor (see walk.js), or None.
    strides: NotRequired[dict[str, str]]  # Navigations that skip several steps.
    looks: NotRequired[dict[str, str]]  # Defaults for display options.
    paths: NotRequired[dict[int, str]]

    # The static site builder adds these keys.
    query: NotRequired[Query]  # The query that this frame was rendered for.
    values: NotRequired[list[str]]  # Each control's value, as "key=value".
    settable: NotRequired[list[str]]  # The navigations that the controls can produce.
    marking: NotRequired[dict[str, Any]]  # See `SceneContext.grading_data`.


def create_context(
    course: Sequence[Chapter[SceneContext]], page: str, query: Query, client: ClientContext
) -> SceneContext:
    chapter = next(chapter for chapter in course if chapter.page == page and chapter.scenes)
    query = {name: text for name, text in query.items() if text and name not in FRONTEND_KEYS}
    scene_id = query.get("at", chapter.scenes[0].id)
    scene = next((scene for scene in chapter.scenes if scene.matches_id(scene_id)), None)
    state = SceneState(query, scene or chapter.scenes[0], course, client)
    if scene is None:
        state.errors["at"] = f"{chapter.title} has no scene called {scene_id!r:.40}."
    for name in query:
        if name not in (*DATA_KEYS, *SETTING_KEYS, *POSITION_KEYS, *chapter.shared_keys) and "." not in name:
            state.parse_key(name, lambda param_name, _: get_param_spec(param_name), name)
    return SceneContext(state, chapter, state.scene)


def render_frame(context: SceneContext, course: Sequence[Chapter], error_message: str = "") -> Frame:
    """Render the scene of `context`. A non-empty `error_message` replaces it, with links to recover."""
    with canvas.use_default_style(), use_notation(context.state.notation):
        return _build_frame(context, course, error_message)


def _build_frame(context: SceneContext, course: Sequence[Chapter], error_message: str) -> Frame:
    try:
        if error_message:
            raise InputError(error_message)
        screen = draw_scene(context)
        section_html = _render_open_section(context)
    except InputError as error:
        screen, section_html = _render_error(context, error), ""
    state, scene = context.state, context.scene
    unused_settings = [name for name in state.query if name in SETTING_KEYS and name not in state.overrides]
    url_corrections = dict.fromkeys([*state.errors, *unused_settings], "") | dict(
        screen.frontend_data.get("fix", {})
    )
    url_corrections |= state.upload_query
    section_links = [Link(label, build_navigation(more=slugify(label))) for label in screen.sections]
    panels = {
        "bar": render_toolbar(course, context.chapter, context),
        "sidebar": render_sidebar(context),
        **screen.panels,
        "folds": render_template("scenes/templates/folds.html", section_links=section_links, context=context),
        "more": section_html,
    }
    frame: Frame = {
        "page": context.chapter.page,
        "step": f"{context.chapter.page}/{context.scene_id}",
        "scene": f"{context.chapter.page}/{scene.id}",
        "solved": context.solved_problem_id,
        "title": " · ".join(dict.fromkeys(filter(None, (scene.title, context.chapter.title, "xgb_edu")))),
        "layout": screen.layout,
        "panels": panels,
        "moves": _build_navigations(context, course) | dict(screen.navigations),
        "resets": context.resets,
        "carried": state.build_persistent_query(),
        "passing": state.is_upload_missing or bool(error_message),
        "refused": state.errors,
        "names": _list_data_names(context),
        "fix": build_navigation(**url_corrections),
    }
    # `frontend_data` may override any key except "fix", which was merged above.
    return cast(Frame, {**frame, **screen.frontend_data, "fix": frame["fix"]})


def _list_data_names(context: SceneContext) -> list[str]:
    """Return the sorted names in the scene's datasets that contain a glossary term."""
    state = context.state
    datasets = set(state.trained_datasets)
    if context.uses_data and not state.is_upload_missing:
        datasets.add(state.table)
    for dataset in datasets:
        if dataset not in _names_by_dataset:
            _names_by_dataset[dataset] = select_names_with_terms(_generate_names(dataset))
    return sorted({name for dataset in datasets for name in _names_by_dataset[dataset]})


def _generate_names(dataset: Dataset) -> Iterator[str]:
    yield from (dataset.title, dataset.target, dataset.weight_column, *dataset.classes)
    for feature in dataset.features:
        yield from (feature.column, feature.category or "", feature.otherwise, *feature.codes)


def draw_scene(context: SceneContext) -> Screen:
    if context.scene.unsupported_options:
        reject_options(context, context.scene.unsupported_options)
    content = context.scene.draw(context)
    if origin := context.state.loaded_model_origin:
        warning = "⚠ Partly approximate" if origin.differing else "About the model"
        label = "Checked against the model" if origin.agrees else warning
        origin_html = Markup("<p>{}</p><p>{}</p>").format(origin, origin.rivals)
        content = replace(content, sections={label: lambda: origin_html, **content.sections})
    context.sections = content.sections
    if isinstance(content, Screen):
        return content
    text_panel = {
        "words": render_template("scenes/templates/words.html", panels=content, controls=context.controls)
    }
    figure_panel = {
        "pictures": "".join(
            figure if figure.startswith("<svg") else f"<div>{figure}</div>" for figure in content.figures
        )
    }
    panels = {
        "question": render_template("scenes/templates/question.html", scene=context.scene),
        **(figure_panel | text_panel if context.shows_figures_first else text_panel | figure_panel),
        "formula": "".join(
            render_equations(formula if isinstance(formula, str) else formula.latex)
            for formula in content.formulas
        ),
    }
    return Screen("scene", panels, content.sections, content.navigations)


def slugify(text: str) -> str:
    return "-".join("".join(char if char.isalnum() else " " for char in text.lower()).split())


def _render_open_section(context: SceneContext) -> str:
    return next(
        (
            render_section()
            for label, render_section in context.sections.items()
            if slugify(label) == context.get_raw_value("more")
        ),
        "",
    )


def build_download(context: SceneContext, name: str) -> str | bytes | Iterable[bytes]:
    """Return the contents of the download `name` that the scene offers."""
    with canvas.use_default_style(), use_notation(context.state.notation):
        draw_scene(context)
        _render_open_section(context)
        if name not in context.files:
            raise InputError(f"This scene has no download named {name!r:.40}. Select its link again.")
        return context.files[name]()


def _render_error(context: SceneContext, error: InputError) -> Screen:
    """Return a screen with the message of `error` and the links that recover from it."""
    state, recovery_links = (
        context.state,
        list(error.links) if isinstance(error, UnsupportedDataError) else [],
    )
    if isinstance(error, MissingUploadError):
        recovery_links.append(
            Link("Upload the table", build_navigation("data", **state.query, back=context.chapter.page))
        )
    if isinstance(error, CostLimitError) and error.sample_size:
        recovery_links.append(
            Link(
                f"Train on a sample of {error.sample_size:,} rows", build_navigation(sample=error.sample_size)
            )
        )
    if state.changed_settings and not isinstance(error, MissingUploadError | UnsupportedDataError):
        recovery_links.append(
            Link("Reset the settings", build_navigation(**dict.fromkeys(state.changed_settings)))
        )
    if state.has_selected_dataset and context.scene.dataset:
        recovery_links.append(Link("Use this scene's own data", build_navigation(dataset=None, only="here")))
    if modified_keys := [
        key
        for key in state.query
        if key.startswith(f"{context.scene.id}.") or key in context.chapter.shared_keys
    ]:
        recovery_links.append(Link("Reset this scene", build_navigation(**dict.fromkeys(modified_keys))))
    reason = str(error).partition("\n")[0][:400]  # XGBoost appends a stack trace.
    panels = {
        "question": render_template("scenes/templates/question.html", scene=context.scene),
        "words": render_template(
            "scenes/templates/words.html", panels=Panels((), ""), controls=context.controls
        ),
        "pictures": render_template("scenes/templates/instead.html", reason=reason, links=recovery_links),
    }
    return Screen("scene", panels)


def navigate_to_scene(context: SceneContext, scene: Scene) -> str:
    """Return the navigation to `scene`. If the dataset changes, it clears the settings, step and row."""
    changes_dataset = not context.state.has_selected_dataset and scene.dataset != context.scene.dataset
    stale_keys = [
        name for name in (*SETTING_KEYS, "step", "row") if changes_dataset and name in context.state.query
    ]
    return build_navigation(at=scene.id, **dict.fromkeys(stale_keys))


def _build_navigations(context: SceneContext, course: Sequence[Chapter]) -> dict[str, str]:
    course_scenes = [(chapter, scene) for chapter in course for scene in chapter.scenes]
    current_index = next(
        index
        for index, (chapter, scene) in enumerate(course_scenes)
        if chapter is context.chapter and scene is context.scene
    )
    navigations = {}
    for action, candidates in (
        ("next", course_scenes[current_index + 1 :]),
        ("back", course_scenes[:current_index][::-1]),
    ):
        for chapter, scene in [(chapter, scene) for chapter, scene in candidates if not scene.is_optional][
            :1
        ]:
            navigations[action] = (
                navigate_to_scene(context, scene)
                if chapter is context.chapter
                else build_navigation(chapter.page, at=scene.id)
            )
    if slider := context.animated_slider:
        navigations |= _build_play_navigations(slider)
    return navigations


def _build_play_navigations(slider: Control) -> dict[str, str]:
    """Return the navigation that advances `slider` by one stop or, from its last stop, restarts it."""
    stops = list(slider.options)
    if slider.value == stops[-1]:
        return {"replay": slider.build_navigation_to(stops[0])}
    return {"play": slider.build_navigation_to(stops[slider.selected_index + 1])}


def _build_strip_labels(chapter: Chapter, current_scene: Scene) -> dict[str, str]:
    """Return the header's label for each scene, by id: its title, or "" for a scene that is drawn as a dot.

    The scenes nearest to `current_scene` get their titles, as many as fit in `STRIP_CHARACTER_COUNT`.
    """
    if len(chapter.scenes) == 1:
        return {}
    scenes = [scene for scene in chapter.scenes if not scene.is_optional or scene is current_scene]
    current_index = [scene.id for scene in scenes].index(current_scene.id)
    labels = {scene.id: "" for scene in scenes}
    free_count = STRIP_CHARACTER_COUNT - DOT_CHARACTER_COUNT * len(scenes)
    # The offset of 0.25 puts a following scene before the preceding one at the same distance.
    for index in sorted(range(len(scenes)), key=lambda index: abs(index - current_index - 0.25)):
        free_count -= len(scenes[index].title) + DOT_CHARACTER_COUNT
        if free_count < 0 and index != current_index:
            break
        labels[scenes[index].id] = scenes[index].title
    return labels


def render_toolbar(
    course: Sequence[Chapter], chapter: Chapter, context: SceneContext | None = None, query: str = "?"
) -> Markup:
    """Render the course menu and the scenes of `chapter`.

    A Streamlit page passes no `context`, and a `query` to append to its links.
    """
    data_link = "data" + query
    if context:
        persistent_keys = (*DATA_KEYS, *SETTING_KEYS)
        data_link = build_navigation(
            "data", **{key: text for key, text in context.state.query.items() if key in persistent_keys}
        )
    scenes = [(scene, navigate_to_scene(context, scene)) for scene in chapter.scenes] if context else []
    current_scene, is_standalone = (context.scene, context.is_standalone) if context else (None, False)
    cache_key = (
        tuple(menu_chapter.page for menu_chapter in course),
        tuple((scene.id, navigation) for scene, navigation in scenes),
        (chapter.page, current_scene and current_scene.id, data_link, is_standalone, query, get_notation()),
    )
    return _TOOLBAR_CACHE.get_or_compute(
        cache_key,
        lambda: render_template(
            "scenes/templates/bar.html",
            course=course,
            chapter=chapter,
            scenes=scenes,
            strip_labels=_build_strip_labels(chapter, current_scene) if current_scene else {},
            data_link=data_link,
            current_scene=current_scene,
            is_standalone=is_standalone,
            query=query,
        ),
    )
