"""The models that the scenes need, derived from the selected dataset, and links to them."""

from dataclasses import replace

from ...analysis import Lesson
from ...data import builtin
from ...data.dataset import Dataset
from ...rendering.names import format_class_name
from ...scenes import Link, SceneContext, UnsupportedDataError
from .one_vs_rest import ONE_VS_REST_SUFFIX, binarize_target, make_one_vs_rest
from .step_controls import add_round_slider, read_step

LEGACY_BINARY_SUFFIX = "_or_not"  # This ends the key of a dataset reduced to two classes.


def make_legacy_one_vs_rest(dataset: Dataset) -> Dataset:
    """Return the binary dataset that stored links refer to.

    Unlike with `make_one_vs_rest`, its validation set differs from that of `dataset`.
    """
    return binarize_target(dataset, LEGACY_BINARY_SUFFIX)


def find_derived_dataset(key: str) -> Dataset | None:
    for suffix, convert in (
        (ONE_VS_REST_SUFFIX, make_one_vs_rest),
        (LEGACY_BINARY_SUFFIX, make_legacy_one_vs_rest),
    ):
        source_dataset = (
            builtin.load_datasets().get(key.removesuffix(suffix)) if key.endswith(suffix) else None
        )
        if source_dataset and source_dataset.task == "multiclass":
            return convert(source_dataset)
    return None


def select_top_two_features(lesson: Lesson) -> Dataset:
    """Return the dataset with only the two features of highest total gain.

    One-hot features rank last, because they have only one threshold to show.
    """
    dataset = lesson.dataset
    gains = lesson.run.importance("total_gain")
    order = sorted(
        range(len(gains)),
        key=lambda feature: (dataset.features[feature].category is not None, -gains[feature]),
    )[:2]
    return replace(
        dataset, X=dataset.X[:, order], features=tuple(dataset.features[feature] for feature in order)
    )


def require_classification_dataset(context: SceneContext) -> Dataset:
    if not context.dataset.classes:
        raise UnsupportedDataError("This dataset has a numeric target, so there are no classes to predict.")
    return context.dataset


def load_binary_lesson(context: SceneContext) -> Lesson:
    dataset = require_classification_dataset(context)
    return (
        context.lesson
        if dataset.task == "binary"
        else context.train_variant(context.get_cached(make_one_vs_rest, dataset))
    )


def load_multiclass_lesson(context: SceneContext) -> Lesson:
    if require_classification_dataset(context).task == "binary":
        raise UnsupportedDataError(
            "Binary classification uses only one margin. This scene needs three or more classes."
        )
    return context.lesson


def format_model_note(context: SceneContext, lesson: Lesson, note: str = "") -> str:
    """Return `note`, extended with how the model of `lesson` differs from the user's model."""
    run = lesson.run
    if lesson.dataset.task != context.dataset.task:
        note += f" This binary model predicts only whether the class is “{format_class_name(lesson, 1)}”."
    if run.effective_round_count < run.n_rounds:
        note += f" All {run.n_rounds} rounds are shown; early stopping keeps {run.effective_round_count}."
    return note.strip()


def select_next_round(context: SceneContext, lesson: Lesson, default: int) -> int:
    """Add a slider for the next round, so that a row keeps the margin that it had in the previous scene."""
    run, step = lesson.run, read_step(context, lesson)
    round_index = min(lesson.count_completed_rounds(step) if step else default, run.n_rounds - 1)
    add_round_slider(context, lesson, "Start of round", round_index, animated=True)
    return round_index


def build_page_links(
    context: SceneContext, label: str, page: str, lesson: Lesson, **query: object
) -> list[Link]:
    """Return a link to `page`, or an empty list if no URL can identify the dataset.

    That is the case for the binary version of an upload or a sample.
    """
    is_linkable = lesson.dataset is context.dataset or not (
        context.state.is_upload or "sample" in context.state.query
    )
    return (
        [context.link_to_page(label, page, lesson, **context.state.followed_row_query | query)]
        if is_linkable
        else []
    )


def build_derivation_links(context: SceneContext, lesson: Lesson, tree: int, row: int) -> list[Link]:
    query = {"at": 3, "step": f"{tree}.gradients", "row": lesson.dataset.row_numbers[row]}
    return build_page_links(context, "Where g and h come from", "derivation", lesson, **query)
