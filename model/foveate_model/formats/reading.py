"""Read a problem from a file of any format."""

from dataclasses import dataclass
from pathlib import Path

from foveate_model.formats import edge_lists
from foveate_model.formats.images import read_grey
from foveate_model.formats.rows import Rows
from foveate_model.formats.source import Source
from foveate_model.instance import Instance
from foveate_model.problems.membrane import Membrane
from foveate_model.problems.segmentation import TwoLabel


@dataclass(frozen=True)
class ReadOptions:
    """What a file does not say for itself. An option that cannot apply to the file is an error."""

    format: str | None = None
    maximize: bool = False
    means: tuple[float, float] | None = None
    smoothness: float | None = None
    image_model: str | None = None
    line_cost: float | None = None


def read_instance(source: str | Path, options: ReadOptions = ReadOptions()) -> Instance:  # noqa: B008
    file = Source.load(source)
    if file.suffix != ".png":
        return edge_lists.read_maxcut(Rows.of(file))
    if options.image_model == "membrane":
        return Membrane.from_image(read_grey(file), options.smoothness, options.line_cost)
    return TwoLabel.from_image(read_grey(file), options.means, options.smoothness)
