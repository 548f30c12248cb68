"""Format a scene's conclusion as a bold headline and its details."""

from markupsafe import Markup


def format_conclusion(headline: str, details: str) -> Markup:
    return Markup("<b>{}</b> {}").format(headline, details)
