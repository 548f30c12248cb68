"""The server's background tasks: cache warm-up, expiry and memory release."""

import gc
import os
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from operator import itemgetter

import psutil

from ..course import COURSE
from ..rendering import canvas
from ..scenes.client import PRIVATE_CACHE, SHARED_CACHE, ClientContext
from ..scenes.frame import create_context
from . import allocator, streamlit_internals, upload_store
from .routes import render_frame_json

CLEANUP_INTERVAL_SECONDS = 20
WARMUP_DELAY_SECONDS = 0.05  # The pause between scenes, which lets early requests run.
GC_THRESHOLD_BYTES = 20e6  # The growth in resident memory that triggers a full garbage collection.
# In objects. At the default of 2,000, collections run mid-frame and promote its figures to the older generations.
YOUNG_GC_THRESHOLD = 30_000


def warm_caches(stop_event: threading.Event) -> None:
    """Render every scene, each chapter's first scene first, so that no request waits for imports or the JIT."""
    scenes = [
        (index, chapter.page, scene.id) for chapter in COURSE for index, scene in enumerate(chapter.scenes)
    ]
    for index, page, scene_id in sorted(scenes, key=itemgetter(0)):
        if not stop_event.wait(WARMUP_DELAY_SECONDS if index else 0):
            render_frame_json(create_context(COURSE, page, {"at": scene_id}, ClientContext()))


def _run_maintenance(stop_event: threading.Event) -> None:
    warm_caches(stop_event)
    process, baseline_rss = psutil.Process(), 0
    while not stop_event.wait(CLEANUP_INTERVAL_SECONDS):
        for store in (SHARED_CACHE, PRIVATE_CACHE, upload_store):
            store.expire()
        if has_grown := process.memory_info().rss > baseline_rss + GC_THRESHOLD_BYTES:
            gc.collect()  # Parsing a table leaves a few large reference cycles.
        allocator.trim_heap()
        current_rss = process.memory_info().rss
        baseline_rss = current_rss if has_grown else min(baseline_rss, current_rss)


@asynccontextmanager
async def manage_lifespan(app: object) -> AsyncIterator[None]:
    streamlit_internals.disable_external_ip_lookup()
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's default pool retains freed memory.
    allocator.use_single_arena()  # `streamlit run` bypasses the call in `run_server`.
    gc.freeze()  # Otherwise each full collection traverses every imported module and delays a request.
    gc.set_threshold(YOUNG_GC_THRESHOLD)
    stop_event = threading.Event()
    threading.Thread(target=_run_maintenance, args=(stop_event,), daemon=True).start()
    with canvas.use_default_style():  # Otherwise each request replaces and restores all rcParams.
        yield
    stop_event.set()
