"""Per-client inputs to the renderer, and the process-wide caches."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..analysis import Lesson
from ..data.dataset import Dataset
from .cache import Cache

# Results from built-in data are shared by all clients. Results from an upload are keyed by client id.
SHARED_CACHE = Cache(150e6, ttl_seconds=3600)
PRIVATE_CACHE = Cache(400e6, ttl_seconds=300)


@dataclass(frozen=True)
class ClientContext:
    id: str = ""
    # Return an upload by its id; "" selects the latest.
    find_upload: Callable[[str], Dataset | None] = lambda upload_id: None
    is_narrow: bool = False  # True for a phone-sized viewport.
    is_static: bool = False  # True for a static site, whose frames are all rendered in advance.
    lesson: Lesson | None = None  # The fixed lesson of a standalone file, which cannot train another.
    cache: Cache = field(
        default_factory=lambda: Cache(50e6, ttl_seconds=3600)
    )  # Used only when `lesson` is set.


def get_upload_id(dataset: Dataset) -> str:
    """Return the content-based id of an upload, so that a URL never resolves to a different upload."""
    return dataset.link_digest[:10]
