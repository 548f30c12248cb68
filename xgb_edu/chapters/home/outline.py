"""The course's outline, which the home page displays."""

from collections.abc import Sequence
from typing import NamedTuple

from ...scenes import Chapter


class ChapterCard(NamedTuple):
    chapter: Chapter
    thumbnail_url: str = ""  # The scene whose figure is the thumbnail; by default the chapter's first.
    figure_index: int = 0  # Selects among the figures of that scene.

    @property
    def tracked_scene_keys(self) -> list[str]:
        """The scenes that count toward the chapter's progress, as "page/id"."""
        scenes = self.chapter.required_scenes or self.chapter.scenes
        return [f"{self.chapter.page}/{scene.id}" for scene in scenes]


class CoursePart(NamedTuple):
    title: str
    description: str
    cards: Sequence[ChapterCard]


def list_chapters(parts: Sequence[CoursePart]) -> list[Chapter]:
    return [card.chapter for part in parts for card in part.cards]
