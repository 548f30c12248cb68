"""The parts of the course and their chapters, in teaching order."""

from dataclasses import replace

from ..chapters.classification.chapter import CLASSIFICATION
from ..chapters.compare.chapter import COMPARE
from ..chapters.derivation.chapter import DERIVATION
from ..chapters.history.chapter import HISTORY
from ..chapters.home.chapter import create_home_chapter
from ..chapters.home.outline import ChapterCard, CoursePart, list_chapters
from ..chapters.importance.chapter import IMPORTANCE
from ..chapters.lab.chapter import LAB
from ..chapters.notes.chapter import create_notes_chapter
from ..chapters.options.chapter import OPTIONS
from ..chapters.overfitting.chapter import OVERFITTING
from ..chapters.overview.chapter import OVERVIEW
from ..chapters.player.chapter import TRAIN
from ..chapters.playground.chapter import PLAYGROUND
from ..chapters.practice.chapter import PRACTICE
from ..chapters.predict.chapter import PREDICT
from ..chapters.round.chapter import ROUND
from ..chapters.round.diagram import render_default_figure
from ..chapters.sparse.chapter import SPARSE
from ..chapters.speed.chapter import SPEED
from ..chapters.start.chapter import START
from ..chapters.tuning.chapter import TUNING
from ..scenes import Chapter, SceneContext

DATA = Chapter("data", "Your data", "What does it do with a table of your own?")
LECTURE = Chapter("lecture", "My lecture", "Which scenes will you show, and in what order?")
# Released URLs refer to this scene in the importance chapter.
_WATERFALL = replace(PREDICT.scenes[0], id="waterfall", is_optional=True)
_LESSON_PARTS = (
    CoursePart(
        "How boosting works",
        "Build a model from small trees, and watch it learn.",
        (
            ChapterCard(START, "start?at=rounds"),
            ChapterCard(TRAIN, "train?dataset=curve&step=0.root&level=1"),
            ChapterCard(ROUND, "derivation?at=8", figure_index=1),
            ChapterCard(CLASSIFICATION, "classification?at=regions"),
            ChapterCard(PLAYGROUND),
        ),
    ),
    CoursePart(
        "Inside the algorithm",
        "Derive the formulas, and see what makes XGBoost fast and accurate.",
        (
            ChapterCard(DERIVATION, "derivation?at=7"),
            ChapterCard(HISTORY, "history?at=gradient-boosting", figure_index=1),
            ChapterCard(SPEED, "speed?at=subtraction"),
            ChapterCard(OVERFITTING),
        ),
    ),
    CoursePart(
        "Explaining a model",
        "Find out what a trained model has learned.",
        (
            ChapterCard(replace(IMPORTANCE, scenes=(*IMPORTANCE.scenes, _WATERFALL)), "importance?at=noise"),
            ChapterCard(PREDICT, "predict?at=sum"),
            ChapterCard(OVERVIEW),
        ),
    ),
    CoursePart(
        "XGBoost in practice",
        "Handle real data, test yourself, and check the results against XGBoost.",
        (
            ChapterCard(SPARSE),
            ChapterCard(OPTIONS, "options?at=categories"),
            ChapterCard(TUNING),
            ChapterCard(PRACTICE, "practice?at=overfit", figure_index=2),
            ChapterCard(LAB, "derivation?at=best-split"),
            ChapterCard(COMPARE, "overview?at=tree"),  # Its own figures need XGBoost, which is optional.
        ),
    ),
)
NOTES = create_notes_chapter(list_chapters(_LESSON_PARTS))
PARTS = (
    *_LESSON_PARTS,
    CoursePart(
        "Reference and tools",
        "Use these at any point in the course.",
        (
            ChapterCard(NOTES, "derivation?at=3"),
            ChapterCard(DATA, "classification?at=margin"),
            ChapterCard(LECTURE, "start?at=slope"),
        ),
    ),
)
COURSE: tuple[Chapter[SceneContext], ...] = (
    create_home_chapter(PARTS, render_default_figure),
    *list_chapters(PARTS),
)
