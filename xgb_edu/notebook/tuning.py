"""The results of the tuning chapter as objects that Jupyter shows."""

from markupsafe import Markup
from matplotlib.axes import Axes

from ..analysis.fit_diagnosis import FitDiagnosis
from ..analysis.param_diagnosis import ParamDiagnosis
from ..analysis.tuning import TuningResult
from ..chapters.tuning import plots, text
from ..rendering import canvas
from .display import MATHJAX_IGNORE_CLASSES

WIDTH, HEIGHT, TRIALS_HEIGHT = 560, 300, 420


def _render_section(conclusion: Markup, axes: Axes, note: str = "", footer: str = "") -> str:
    svg = canvas.to_svg(axes.figure, conclusion.striptags())  # type: ignore[arg-type]
    return Markup('<div class="{}" style="max-width: 640px"><p>{}</p>{}<p>{}</p>{}</div>').format(
        MATHJAX_IGNORE_CLASSES, conclusion, Markup(svg), note, footer
    )


class FitReport(FitDiagnosis):
    def __repr__(self) -> str:
        return text.describe_fit(self).striptags()

    @canvas.use_default_style()
    def _repr_html_(self) -> str:
        return _render_section(text.describe_fit(self), plots.plot_curves(self, (WIDTH, HEIGHT)))


class ParamReport(ParamDiagnosis):
    def __repr__(self) -> str:
        conclusions = text.describe_stop_reasons(self), text.describe_shrinkage(self, self.params.reg_lambda)
        return " ".join(conclusion.striptags() for conclusion in conclusions)

    @canvas.use_default_style()
    def _repr_html_(self) -> str:
        size, reg_lambda, gammas = (WIDTH, HEIGHT), self.params.reg_lambda, plots.list_gammas(self)
        index = len(gammas) // 2
        sections = (
            (
                text.describe_stop_reasons(self),
                plots.plot_stop_reasons(self, size),
                text.format_stop_note(self),
            ),
            (text.describe_shrinkage(self, reg_lambda), plots.plot_shrinkage(self, reg_lambda, size), ""),
            (
                text.describe_removed_splits(self, gammas[index]),
                plots.plot_removed_splits(self, gammas, index, size),
                text.format_pruning_note(self),
            ),
        )
        return "".join(_render_section(*section) for section in sections)


class TuningReport(TuningResult):
    def __repr__(self) -> str:
        summary = f"{text.describe_trials(self).striptags()} {text.format_trials_note(self)}"
        return f"{summary}\n{self.code}" if self.code else summary

    @canvas.use_default_style()
    def _repr_html_(self) -> str:
        return _render_section(
            text.describe_trials(self),
            plots.plot_trials(self, (WIDTH, TRIALS_HEIGHT)),
            text.format_trials_note(self),
            text.render_call(self),
        )
