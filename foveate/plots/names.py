"""The pictures' file names, apart from the drawing, since matplotlib loads slowly."""

ANSWER_PICTURE = "answer.png"
BROKEN_PICTURE = "broken.png"
USUAL_PICTURES = (ANSWER_PICTURE, "energy.png", BROKEN_PICTURE)
ATTENTION_PICTURES = ("attention.png", "attention.gif")
TRACE_PICTURE = "trace.png"
SOLVE_PICTURES = USUAL_PICTURES + ATTENTION_PICTURES
"""All that a solve may draw. The next solve into the same folder outdates them."""
