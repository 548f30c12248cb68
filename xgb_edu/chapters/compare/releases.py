"""The collapsible section on the differences among XGBoost's releases."""

from collections.abc import Callable

from markupsafe import Markup

from ...engine.record import TrainingRecord
from ...engine.releases import RELEASES
from ...formatting.numbers import format_number
from ...interop.installed import find_installed_release


def _render_release_differences(run: TrainingRecord) -> str:
    model_text = f"This model follows the rules of XGBoost {run.params.release}."
    if (installed_release := find_installed_release()) and installed_release != run.params.release:
        model_text += (
            f" The installed XGBoost follows the rules of {installed_release}, so the node-by-node comparison "
            "retrains the model under those rules."
        )
    paragraphs = (
        model_text,
        f"Even with gamma = 0, a reported gain must exceed {format_number(RELEASES['3.4'].gain_floor)} in XGBoost 3.2 "
        f"to 3.4, and {format_number(RELEASES['3.5'].relative_gain_floor, 2)} times the parent's similarity score in 3.5.",
        "The softmax Hessian is 2p(1 − p) in XGBoost 3.2 to 3.4, and |p − y| in 3.5.",
    )
    return Markup().join(map(Markup("<p>{}</p>").format, paragraphs))


def build_release_section(run: TrainingRecord) -> dict[str, Callable[[], str]]:
    return {"XGBoost releases": lambda: _render_release_differences(run)}
