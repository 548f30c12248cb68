"""Regenerate the README's animation from the running app: `python -m docs.animation`."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.browser import PROJECTOR_VIEWPORT, launch_chromium
from benchmarks.server import ROOT, run_server

COLOR_COUNT = 255


class Keyframe(NamedTuple):
    query: str  # Of /round.
    duration_ms: int


KEYFRAMES = (
    Keyframe("row=3", 3000),
    Keyframe("round.part=gradients", 2200),
    Keyframe("round.part=search", 2200),
    Keyframe("round.part=weights", 2200),
    Keyframe("round.part=update", 2200),
    *(Keyframe(f"row=3&step={tree}.gradients", 1200) for tree in range(1, 6)),
)


def convert_to_shared_palette(images: list[Image.Image]) -> list[Image.Image]:
    """Map each pixel to the nearest of the most frequent colors. Pillow's quantizers merge light gray with white."""
    pixels = np.stack([np.asarray(image.convert("RGBA")) for image in images])
    packed_colors, color_indices, counts = np.unique(
        pixels.view(np.uint32)[..., 0], return_inverse=True, return_counts=True
    )
    colors = packed_colors.view(np.uint8).reshape(-1, 4)[:, :3].astype(np.int32)
    palette = colors[np.argsort(-counts)[:COLOR_COUNT]]
    nearest_indices = ((colors[:, None] - palette) ** 2).sum(axis=2).argmin(axis=1).astype(np.uint8)
    frames = [Image.fromarray(frame) for frame in nearest_indices[color_indices]]
    for frame in frames:
        frame.putpalette(palette.ravel().tolist())
    return frames


def main() -> None:
    screenshots: list[Image.Image] = []
    with run_server() as url, launch_chromium() as browser:
        page = browser.new_page(viewport=PROJECTOR_VIEWPORT, reduced_motion="reduce")
        for keyframe in KEYFRAMES:
            page.goto(f"{url}/round?{keyframe.query}")
            page.wait_for_selector("[data-step]")
            page.wait_for_timeout(500)
            screenshot = page.locator(".stage > main").screenshot()
            screenshots.append(Image.open(io.BytesIO(screenshot)))
    frames = convert_to_shared_palette(screenshots)
    frames[0].save(
        ROOT / "docs" / "opening.gif",
        save_all=True,
        append_images=frames[1:],
        duration=[keyframe.duration_ms for keyframe in KEYFRAMES],
        loop=0,
    )


if __name__ == "__main__":
    main()
