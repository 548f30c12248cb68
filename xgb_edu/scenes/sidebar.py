"""The sidebar's controls for the dataset and settings, built from `PARAM_SPECS`."""

from dataclasses import replace

from markupsafe import Markup

from ..analysis.loaded_model import RECOVERED_PARAMS, SAMPLING_PARAMS
from ..analysis.url_settings import CONSTRAINT_NAMES, build_app_spec, serialize_settings
from ..data import builtin
from ..data.dataset import UPLOAD_KEY
from ..engine import constraints
from ..engine.losses import LOSSES, list_objectives
from ..engine.metrics import list_metrics
from ..engine.params import DEFAULTS, PARAM_SPECS
from ..formatting.names import NameShortener
from ..rendering.html import render_template
from ..typed_loss.presets import PRESET_NOTES, PRESETS
from .context import SceneContext
from .controls import Control
from .url_state import build_navigation

PRIMARY_PARAMS = ("n_estimators", "max_depth", "learning_rate", "reg_lambda", "gamma", "min_child_weight")
LOSS_PARAMS = ("objective", "huber_slope", "tweedie_variance_power", "scale_pos_weight")
CONSTRAINT_PARAMS = (
    "max_delta_step",
    *CONSTRAINT_NAMES,
    "enable_categorical",
    "max_cat_to_onehot",
    "max_cat_threshold",
)
PARAM_SECTIONS = {
    "More settings": (
        *LOSS_PARAMS,
        *(name for name in PARAM_SPECS if name not in PRIMARY_PARAMS + LOSS_PARAMS + CONSTRAINT_PARAMS),
    ),
    "Constraints and categories": CONSTRAINT_PARAMS,
}
MAX_LISTED_FEATURES = 12  # The maximum number listed beside a constraint.
UNSTORED_SOURCE = "Assumed, as the file does not store it"


def render_sidebar(context: SceneContext) -> Markup:
    """Render controls for only the inputs that the scene used."""
    state = context.state
    if context.is_standalone or context.is_static or not context.uses_data:
        return Markup()
    shows_settings = context.uses_settings and not state.is_upload_missing
    is_trainable = shows_settings and not state.has_model
    sections = {
        title: [_create_param_control(context, name) for name in names if _is_applicable(context, name)]
        for title, names in (PARAM_SECTIONS if is_trainable else {}).items()
    }
    primary_controls = (
        [_create_param_control(context, name) for name in PRIMARY_PARAMS] if is_trainable else []
    )
    if shows_settings and state.has_model:
        primary_controls = [_create_recovered_control(context, name) for name in RECOVERED_PARAMS]
        if len(state.table.y):
            sections = {"Sampling": [_create_recovered_control(context, name) for name in SAMPLING_PARAMS]}
    return render_template(
        "scenes/templates/sidebar.html",
        dataset_control=_create_dataset_control(context),
        primary_controls=primary_controls,
        sections=sections,
        loss_controls=_create_loss_controls(context) if is_trainable and not state.table.classes else [],
        reset_navigation=build_navigation(**dict.fromkeys(state.changed_settings))
        if state.changed_settings
        else "",
    )


def _create_dataset_control(context: SceneContext) -> Control:
    state = context.state
    options = {"": f"Default: {builtin.load(context.scene.dataset).title}"}
    options |= {key: dataset.title for key, dataset in builtin.load_datasets().items()}
    options[UPLOAD_KEY] = "Your own table"
    if state.is_upload_missing:
        return Control("choice", "dataset", "Dataset", UPLOAD_KEY, options)
    dataset = state.table
    selected_option = {dataset.key: dataset.title} if state.has_selected_dataset else {}
    return Control(
        "choice",
        "dataset",
        "Dataset",
        next(iter(selected_option), ""),
        options | selected_option,
        {"title": dataset.about},
    )


def _is_applicable(context: SceneContext, name: str) -> bool:
    """Return whether to show parameter `name`. One that the URL overrides is always shown, so it can be reset."""
    settings, table = context.state.settings, context.state.table
    objective = None if settings.get("loss") else settings["objective"]
    has_text = any(feature.codes or feature.category is not None for feature in table.features)
    return name in context.state.overrides or {
        "huber_slope": objective == "reg:pseudohubererror",
        "tweedie_variance_power": objective == "reg:tweedie",
        "scale_pos_weight": objective is not None and LOSSES[objective].is_logistic,
        "enable_categorical": has_text,
        "max_cat_to_onehot": has_text and settings["enable_categorical"],
        "max_cat_threshold": has_text and settings["enable_categorical"],
    }.get(name, True)


def _describe_constraint(context: SceneContext, name: str) -> str:
    """Describe constraint `name` with feature names or, if it is unset, list the feature indices."""
    settings, table = context.state.settings, context.state.table
    features = [part for feature in table.features for part in feature.to_one_hot()]
    names = table.columns if settings["enable_categorical"] else [feature.name for feature in features]
    labels_by_index, text = dict(enumerate(map(NameShortener(names), names))), settings[name]
    if name == "interaction_constraints":
        parts = [
            " + ".join(labels_by_index.get(index, "?") for index in sorted(group))
            for group in constraints.parse_interaction_groups(text)
        ]
    elif text:
        feature_signs = zip(
            labels_by_index.values(), constraints.parse_monotone_signs(text, len(text)), strict=False
        )
        parts = [
            f"{'rises' if sign > 0 else 'falls'} with {feature}" for feature, sign in feature_signs if sign
        ]
    else:
        parts = [f"{index}: {feature}" for index, feature in labels_by_index.items()]
    ellipsis = "…" if len(parts) > MAX_LISTED_FEATURES else ""
    return "; ".join(parts[:MAX_LISTED_FEATURES]) + ellipsis


def _create_param_control(context: SceneContext, name: str) -> Control:
    spec, value = build_app_spec(name), context.state.settings[name]
    label = f"{name} ({spec.symbol})" if spec.symbol else name
    attributes: dict[str, object] = {"title": spec.help}
    if name in context.pinned_params:
        attributes |= {"disabled": "", "placeholder": "set by this scene"}
        return Control("text", name, label, "", attributes=attributes)
    if name == "objective":
        options = {key: LOSSES[key].title for key in list_objectives(context.state.table.task)}
        return Control("choice", name, label, value, options, attributes)
    if name == "eval_metric":
        metrics = filter(None, [*list_metrics(context.state.table.task), value])
        options = {"": "default"} | {metric: metric for metric in metrics}
        return Control("choice", name, label, value or "", options, attributes)
    if spec.choices:
        return Control("choice", name, label, value, {choice: choice for choice in spec.choices}, attributes)
    if spec.kind is bool:
        cleared_keys = [key for key in (*CONSTRAINT_NAMES, "forced") if context.state.settings.get(key)]
        message = f"Changing this clears {' and '.join(cleared_keys)}." if cleared_keys else ""
        return Control("choice", name, label, str(int(value)), {"0": "off", "1": "on"}, attributes, message)
    if DEFAULTS[name] is None:
        attributes |= {"placeholder": "not set", "data-empty": "auto" if context.state.defaults[name] else ""}
    if spec.pattern:
        attributes["placeholder"] = f"such as {spec.example}"
        return Control(
            "text",
            name,
            label,
            value or "",
            attributes=attributes,
            message=_describe_constraint(context, name),
        )
    attributes |= {"min": f"{spec.low:.13g}", "max": f"{spec.high:.13g}", "step": 0.1 if spec.high < 2 else 1}
    text = "" if value is None else serialize_settings({name: value})[name]
    return Control("number", name, label, text, attributes=attributes)


def _create_recovered_control(context: SceneContext, name: str) -> Control:
    """Return the control of a parameter recovered from a loaded model. It affects derived values, not the
    trees.
    """
    context.pinned_params.discard(name)
    state = context.state
    run, control = state.lesson.run, _create_param_control(context, name)
    origin = run.origin
    if origin is None or name in state.overrides:
        message = f"Corrected by you, from {state.defaults[name]:g}. The trees stay as they are."
        return replace(control, message=message)
    label = name if name in SAMPLING_PARAMS else PARAM_SPECS[name].symbol
    source = next((note.partition(":")[0] for note in origin.notes if f"{label} = " in note), UNSTORED_SOURCE)
    if name in SAMPLING_PARAMS:  # A corrected seed can change the rates that are inferred.
        control = replace(control, value=serialize_settings({name: getattr(run.params, name)})[name])
    return replace(control, message=f"{source}.")


def _create_loss_controls(context: SceneContext) -> list[Control]:
    typed_formula = context.state.settings.get("loss") or ""
    preset = next((title for title, formula in PRESETS.items() if formula == typed_formula), "")
    attributes = {
        "placeholder": "such as (y - m)**4",
        "title": "A formula in y and the margin m. It replaces the objective.",
    }
    options = {"": "none"} | {formula: title for title, formula in PRESETS.items()}
    return [
        Control(
            "text",
            "loss",
            "Your own loss",
            typed_formula,
            attributes=attributes,
            message=PRESET_NOTES.get(preset, ""),
        ),
        Control("choice", "loss", "or a preset", typed_formula if preset else "", options),
    ]
