"""From decoded samples to grey levels."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from foveate_model.problems.images import grey_levels
from foveate_model.problems.limits import MAX_VARIABLES, check_size
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats

CHANNELS = {"grey": 1, "white-is-zero grey": 1, "RGB": 3, "CMYK": 4}

_LUMA = (0.299, 0.587, 0.114)
# For each of EXIF's orientations: whether to mirror, and then the quarter turns anticlockwise.
_ORIENTATIONS = {2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1)}


@dataclass(frozen=True)
class GreyImage:
    """`levels` lie in 0…1. `description` says how the file held them, as in "16-bit RGB TIFF"."""

    levels: Floats
    description: str


@contextmanager
def logged_by(library: str) -> Iterator[list[logging.LogRecord]]:
    """Gather what a library logs, which Python would print on standard error."""
    records: list[logging.LogRecord] = []

    def gather(record: logging.LogRecord) -> bool:
        records.append(record)
        return False

    logger = logging.getLogger(library)
    logger.addFilter(gather)
    try:
        yield records
    finally:
        logger.removeFilter(gather)


def require_size(width: int, height: int) -> None:
    check_size(width * height, MAX_VARIABLES, "pixels")
    if not width * height:
        raise InputError(f"it has {width}×{height} pixels: save it again")


def refuse_frames() -> NoReturn:
    raise InputError("it holds several frames: save the one to solve by itself")


def levels_of(
    samples: NDArray[Any], colours: str, white: int, *, premultiplied: bool = False
) -> Floats:
    """The luma, over white. `samples` has the channels of its `colours` last, and then any alpha.

    `white` is the largest sample that the file's depth allows.
    """
    samples, count = np.atleast_3d(samples), CHANNELS[colours]
    fits_a_byte = samples.dtype.kind != "f" and 255 % white == 0 and samples.max() <= white
    if fits_a_byte and (colours == "RGB" or (colours == "CMYK" and not premultiplied)):
        return _eight_bit_levels(samples * (255 // white), colours, premultiplied)
    planes = [grey_levels(plane / np.float64(white)) for plane in np.moveaxis(samples, -1, 0)]
    opacity = planes.pop() if len(planes) > count else 1.0
    full = opacity if premultiplied else 1.0
    if colours == "grey":
        grey = planes[0]
    elif colours == "white-is-zero grey":
        grey = (full * np.float64(white) - samples[..., 0]) / white
    else:
        grey = _LUMA[0] * planes[0] + _LUMA[1] * planes[1] + _LUMA[2] * planes[2]
        if colours == "CMYK":
            grey = (full - grey) * (1 - planes[3] / np.maximum(full, np.finfo(float).tiny))
    return np.asarray(np.clip((grey if premultiplied else grey * opacity) + (1 - opacity), 0, 1))


def _eight_bit_levels(samples: NDArray[Any], colours: str, premultiplied: bool) -> Floats:
    """The luma is rounded as Pillow does it, so that every 8-bit format gives the same levels."""
    mode, size = "RGBa" if premultiplied else colours, samples.shape[1::-1]
    image = Image.frombytes(mode, size, samples[..., : len(mode)].astype(np.uint8).tobytes())
    grey = np.asarray(image.convert("RGBA").convert("L"))
    return levels_of(np.dstack([grey, samples[..., CHANNELS[colours] :]]), "grey", 255)


def described(depth: str, colours: str, kind: str, has_alpha: bool) -> str:
    return f"{depth} {colours} {kind}{' with transparency' * has_alpha}"


def upright(levels: Floats, orientation: Any) -> Floats:
    is_mirrored, turns = _ORIENTATIONS.get(orientation, (0, 0))
    return np.ascontiguousarray(np.rot90(np.fliplr(levels) if is_mirrored else levels, turns))
