"""The pictures' file names, apart from the drawing, since matplotlib loads slowly."""

SOLVE_PICTURES = ("answer.png", "energy.png", "attention.png", "attention.gif")
"""All that a solve may draw. The next solve into the same folder outdates them."""
