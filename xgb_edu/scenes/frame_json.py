"""Encode frames as JSON, and cache them by the URL keys that affect their content."""

import json
from collections.abc import Sequence

from .context import SceneContext
from .frame import Frame, create_context, render_frame
from .scene import Chapter


def _encode_frame(frame: Frame) -> bytes:
    return json.dumps(frame, ensure_ascii=False, allow_nan=False).encode(errors="replace")


def _get_cached_json(context: SceneContext, course: Sequence[Chapter]) -> bytes:
    state = context.state
    table_digest = state.table.digest if state.is_upload else ""
    key = (context.chapter.page, context.is_narrow, table_digest, *sorted(state.query.items()))
    return state.get_or_compute(key, lambda: _encode_frame(render_frame(context, course)))


def get_frame_json(context: SceneContext, course: Sequence[Chapter]) -> bytes:
    """Return the frame of `context` as JSON.

    The controls of the chapter's other scenes affect only a frame's `resets`, so they are not in the cache key.
    Otherwise each move of a slider would render the prefetched next and previous scenes again.
    """
    state, other_keys = context.state, context.other_scene_keys
    if state.is_upload_missing:  # The table may be uploaded later, so do not cache this frame.
        return _encode_frame(render_frame(context, course))
    if not other_keys:
        return _get_cached_json(context, course)
    query = {key: value for key, value in state.query.items() if key not in other_keys}
    scene_context = create_context(course, context.chapter.page, query, state.client)
    frame: Frame = json.loads(_get_cached_json(scene_context, course))
    for name, reset_keys in context.resets.items():
        frame["resets"][name] += [key for key in reset_keys if key in other_keys]
    return _encode_frame(frame)
