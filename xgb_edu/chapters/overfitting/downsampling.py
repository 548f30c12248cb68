"""Downsample the dataset so that the chapter's models train at interactive speed."""

from ...analysis import Lesson
from ...data.dataset import Dataset
from ...scenes import Link, SceneContext
from ...scenes.player_links import link_to_player
from ...training.budget import downsample_dataset


def get_downsampled_dataset(context: SceneContext) -> Dataset:
    return context.get_cached(downsample_dataset, context.dataset, 2000, 40_000)


def format_sample_note(context: SceneContext, lesson: Lesson) -> str:
    sample_size, row_count = len(lesson.dataset.y), len(context.dataset.y)
    return (
        f" For speed, this scene uses {sample_size:,} of {row_count:,} rows."
        if sample_size < row_count
        else ""
    )


def build_player_links(
    context: SceneContext, lesson: Lesson, step: str, label: str = "Step through this model"
) -> list[Link]:
    """Return a link to `step`, or no link for a downsampled dataset: the player would train on other rows."""
    return [] if format_sample_note(context, lesson) else [link_to_player(context, label, lesson, step)]
