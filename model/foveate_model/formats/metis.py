"""METIS graphs, which have the header "n m" too, and then each vertex's neighbours on a line."""

from foveate_model.formats.rows import Rows


def refuse_neighbour_lists(body: Rows) -> None:
    """They are not read, and a ring's could pass for the edges of another ring."""
    size, length, *_ = (int(x) if x.isdecimal() else -1 for x in [*body.words(0), ""])
    if body.source.suffix in (".graph", ".metis"):
        is_metis = len(body) == size + 1 or len(body) != length + 1
    else:
        is_metis = len(body) == size + 1 != length + 1 and body.has_word_count(2 + 2 * length)
    if is_metis:
        raise body.error(0, "it has METIS's lists of neighbours: save the graph as rows 'i j w'")
