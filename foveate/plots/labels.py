"""What the plots share: the style of a model's trace, and users' names as labels."""

from typing import Any

from matplotlib.font_manager import FontProperties, findfont, get_font

MODEL_LINE: dict[str, Any] = {"color": "0.75", "linewidth": 3.5}


def legible(text: str) -> str:
    """On one line, with an escape such as \\u540d for each character that the font lacks.

    Draw it with `parse_math=False`.
    """
    font = get_font(findfont(FontProperties()))
    return "".join(
        x if x.isprintable() and font.get_char_index(ord(x)) else ascii(x)[1:-1] for x in text
    )
