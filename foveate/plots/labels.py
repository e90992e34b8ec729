"""Escape users' names for use as labels in a plot. Draw them with `parse_math=False`."""

from matplotlib.font_manager import FontProperties, findfont, get_font


def legible(text: str) -> str:
    """On one line, with an escape such as \\u540d for each character that the font lacks."""
    font = get_font(findfont(FontProperties()))
    return "".join(
        x if x.isprintable() and font.get_char_index(ord(x)) else ascii(x)[1:-1] for x in text
    )
