"""Find badly formatted numbers in a rendered scene."""

import html
import re

# Source code, form fields and scripts show numbers as a program reads them.
VERBATIM_PATTERN = re.compile(r"<(pre|code|textarea|script|style)\b.*?</\1>", re.DOTALL)
NUMBER_PATTERN = re.compile(r"(?<![\w.,:])\d+(?:,\d{3})*(?:\.\d+)?(?![\w]|[.,]\d)")
YEAR_PATTERN = re.compile(r"(19[5-9]|20[0-2])\d(\.5)?")
MAX_SIGNIFICANT_DIGITS = 9  # This distinguishes any two float32 values.


def find_number_defects(rendered):
    """Return a description of each ungrouped, zero-padded or over-long number that `rendered` displays."""
    markup = " ".join(markup for name, markup in rendered.panels.items() if name != "sidebar")
    defects = [
        f"split at its separator: {text}"
        for text in re.findall(r"\d</mn>(?:<mrow>)?<mo>&#x0002C;</mo>(?:</mrow>|<msup>)?<mn>\d{3}\b", markup)
    ]
    text = " ".join(html.unescape(re.sub("<[^>]+>", " ", VERBATIM_PATTERN.sub(" ", markup))).split())
    matches = list(NUMBER_PATTERN.finditer(text))
    values = {float(match[0].replace(",", "")) for match in matches}
    # The spellings that rounding a longer integer part to four significant digits would give.
    padded_values = {float(f"{value:.4g}") for value in values if 1e5 <= value < 1e9 and round(value) % 100}
    for match in matches:
        number, context = match[0], text[max(0, match.start() - 30) : match.end() + 10]
        digits = number.replace(",", "")
        if re.match(r"\d{4}", number) and not YEAR_PATTERN.fullmatch(number):
            defects.append(f"ungrouped: {context}")
        if len(digits.replace(".", "").strip("0")) > MAX_SIGNIFICANT_DIGITS:
            defects.append(f"too many digits: {context}")
        # A number with fewer than three significant digits is a setting or a tick, such as 500,000.
        if float(digits) in padded_values and len(digits.rstrip("0")) > 2:
            defects.append(f"zero-padded: {context}")
    return defects
