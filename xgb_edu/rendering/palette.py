"""One color per concept.

These mid-tones from the Okabe–Ito and Tol palettes are colorblind-safe and legible on light and dark pages.
"""

from matplotlib.colors import hsv_to_rgb, to_hex

FOREGROUND = "#31333f"
BACKGROUND = "#fffffe"
MUTED = "#8b8f99"

LEFT = "#2f8fd6"
RIGHT = "#dd8f00"
G = "#cc6fa8"
H = "#009e73"
ACCENT = "#e0531b"  # The focus of a step: the current node, the best split or the model.
HELD_OUT = "#8f7be8"

_CLASS_COLORS = ("#2aa79b", "#b857b0", "#a8a020", "#6f8ff0", "#d9605f", "#8a7560")
_CLASS_MARKERS = "o^sDvP"


def get_class_color(index: int) -> str:
    if index < len(_CLASS_COLORS):
        return _CLASS_COLORS[index]
    return to_hex(tuple(hsv_to_rgb((index * 0.382 % 1, 0.55, 0.75))))


def get_class_marker(index: int) -> str:
    return _CLASS_MARKERS[index % len(_CLASS_MARKERS)]


# In SVG output, these colors follow the page's theme.
THEME_COLORS = {FOREGROUND: "currentColor", BACKGROUND: "var(--paper, white)"}

# The mid-tones are too faint for text. Mixed with the theme's text color, they reach a contrast of 4.5:1.
SVG_TEXT_CSS = "".join(
    f'svg[data-picture] text[fill="{color}"] {{ fill: color-mix(in srgb, {color} {percent}%, currentColor); }}\n'
    for percent, colors in ((72, (MUTED, LEFT, G, H, ACCENT, HELD_OUT)), (56, (RIGHT, *_CLASS_COLORS)))
    for color in colors
)
