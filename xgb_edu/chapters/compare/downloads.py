"""Downloads for continuing in XGBoost: the model, a training script and the training rows."""

import json

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from ...engine.record import TrainingRecord
from ...formatting.names import shorten_text
from ...formatting.numbers import format_count
from ...interop.export import export_run
from ...interop.installed import find_installed_release, list_column_sampling_params
from ...interop.script import COLUMN_SAMPLING_NOTE, ROWS_FILENAME, format_training_csv, render_training_script
from ...rendering.html import render_html_table, render_template
from ...rendering.names import format_class_name, format_feature_name
from ...scenes import Panels, SceneContext
from .releases import build_release_section
from .report import describe_limitations, format_version_warning

SCRIPT_FILENAME, MODEL_FILENAME = "train_with_xgboost.py", "model.json"


def _serialize_model(run: TrainingRecord) -> str:
    """Return the model as XGBoost JSON without feature names, like the rows and the script's model.

    A model with feature names rejects a plain array. A loaded model keeps its original names.
    """
    return json.dumps(export_run(run), ensure_ascii=False)


def draw_downloads(context: SceneContext) -> Panels:
    lesson = context.lesson
    run, script = lesson.run, render_training_script(lesson.run)
    differences = context.get_cached(describe_limitations, lesson)
    model_release, installed_release = run.params.release, find_installed_release()
    if installed_release and installed_release != model_release:
        differences += (
            f"This model follows the rules of XGBoost {model_release}, but the script will use the installed "
            f"release, {installed_release}. "
        )
    differences += format_version_warning()
    early_stopping_note = (
        f"Model and script include all {run.n_rounds} rounds; the best was round {run.best_round}. "
    )
    columns = [(f"f{feature}", format_feature_name(lesson, feature, 60)) for feature in range(run.n_features)]
    columns += [
        (f"f{index} = {code}", shorten_text(text, 60))
        for index, feature in enumerate(lesson.dataset.features)
        for code, text in enumerate(feature.codes)
    ]
    columns += [
        (f"y = {code}", format_class_name(lesson, code, 60)) for code in range(len(lesson.dataset.classes))
    ]
    code = Markup(highlight(script, PythonLexer(), HtmlFormatter(nowrap=True)))
    return Panels(
        [render_template("chapters/compare/code.html", code=code)],
        f"The script's trees can differ from this model's. {differences}"
        if differences
        else f"The script trains the same {format_count(len(run.trees), 'tree')} in XGBoost, "
        f"from the same {format_count(len(run.train.y), 'row')}.",
        Markup('Load this model with <code>xgboost.Booster(model_file="{}")</code>. ').format(MODEL_FILENAME)
        + "To train it again, save the script and the training rows in one directory, and run the script.",
        note=(early_stopping_note if run.params.early_stopping_rounds else "")
        + (f"{COLUMN_SAMPLING_NOTE} " if list_column_sampling_params(run) else "")
        + "To train on a larger dataset, change the file that the script reads.",
        links=[
            context.add_download("Model as XGBoost JSON", MODEL_FILENAME, lambda: _serialize_model(run)),
            context.add_download("Script", SCRIPT_FILENAME, lambda: script),
            context.add_download("Training rows", ROWS_FILENAME, lambda: format_training_csv(run)),
        ],
        sections={
            "Which column is which?": lambda: render_html_table(
                ("in the files", "in your table"), columns, text_columns=(0, 1)
            ),
            **build_release_section(run),
        },
    )
