"""TIFF files: which page is the picture, and what its samples mean."""

import io
import logging
import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, TiffImagePlugin

from foveate_model.formats.rasters.pillow import pillow_levels
from foveate_model.formats.rasters.samples import (
    CHANNELS,
    GreyImage,
    described,
    levels_of,
    logged_by,
    refuse_frames,
    require_size,
    upright,
)
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPage

_COLOURS = {
    "MINISWHITE": "white-is-zero grey",
    "MINISBLACK": "grey",
    "RGB": "RGB",
    "PALETTE": "palette",
    "SEPARATED": "CMYK",
    "YCBCR": "YCbCr",
    "CIELAB": "Lab",
}
_CHANNELS = CHANNELS | {"palette": 1, "YCbCr": 3, "Lab": 3}
# Pillow's libtiff converts these colours, and undoes these compressions, at up to 8 bits.
_PILLOW_COLOURS = ("YCbCr", "Lab")
_PILLOW_COMPRESSIONS = ("CCITTRLE", "CCITTFAX3", "CCITTFAX4", "OJPEG", "JPEG", "THUNDERSCAN")
_UNSPECIFIED, _PREMULTIPLIED, _STRAIGHT = range(3)  # the meanings of an extra sample
_UNSIGNED, _SIGNED, _FLOAT, _UNTYPED = range(1, 5)  # the formats of a sample
_INK_SET = 332


def read_tiff(content: bytes, kind: str) -> GreyImage:
    from tifffile import TiffFile  # loads slowly

    with logged_by("tifffile") as log, TiffFile(io.BytesIO(content)) as file:
        page = _picture(file, log)
        colours = _colours(page)
        alpha, bits = _alpha(page, colours), _bits(page)
        _require_whole(page, len(content))
        is_compressed_so = _name(page.compression) in _PILLOW_COMPRESSIONS
        if bits <= 8 and (colours in _PILLOW_COLOURS or is_compressed_so):
            levels = _through_pillow(content, page)
        elif colours in _PILLOW_COLOURS:
            raise InputError(f"{bits}-bit {colours} colour is not read: save it as RGB")
        else:
            orientation = page.tags.valueof(ExifTags.Base.Orientation)
            levels = upright(_levels(page, colours, bits, alpha), orientation)
    depth = f"{bits}-bit{' float' * (page.sampleformat == _FLOAT)}"
    return GreyImage(levels, described(depth, colours, kind, alpha != _UNSPECIFIED))


def _picture(file: "TiffFile", log: list[logging.LogRecord]) -> "TiffPage":
    """The one page that is not marked as a thumbnail or as a level of a pyramid."""
    pages = [page.aspage() for page in file.pages]
    pages += [inner.aspage() for page in pages for inner in page.pages or ()]
    # tifffile logs a fault and carries on. A tag that it cannot read loses no page.
    errors = [x.getMessage() for x in log if x.levelno >= logging.ERROR]
    errors = [text for text in errors if "TiffTag" not in text]
    if errors or not pages:
        raise ValueError(errors[0].rpartition("> ")[2] if errors else "it has no page")
    if any(page.is_mask for page in pages):
        raise InputError("its transparency is a mask on a page of its own: save it with alpha")
    page, *others = [page for page in pages if not page.is_reduced] or pages
    require_size(page.imagewidth, page.imagelength)
    # ImageJ and others may keep a whole stack behind one page.
    if others or page.imagedepth > 1 or any(series.size > page.size for series in file.series):
        refuse_frames()
    return page


def _colours(page: "TiffPage") -> str:
    if ExifTags.Base.PhotometricInterpretation not in page.tags:
        raise InputError("it does not say whether 0 is black or white: save it again as PNG")
    name = _name(page.photometric)
    if name in ("CFA", "LINEAR_RAW"):
        raise InputError("it holds a camera's raw samples: develop it, and save it as PNG or TIFF")
    if name not in _COLOURS or page.tags.valueof(_INK_SET, 1) != 1:
        raise InputError(f"its colours, of kind {name}, are not read: save it as grey or RGB")
    return _COLOURS[name]


def _alpha(page: "TiffPage", colours: str) -> int:
    """The meaning of the first sample after the colours."""
    spare = page.samplesperpixel - _CHANNELS[colours]
    # Writers that leave a fourth sample unexplained mean it as alpha.
    meanings = page.extrasamples or (_STRAIGHT,) * (spare == 1 and colours == "RGB")
    alpha = int(meanings[0]) if meanings and spare else _UNSPECIFIED
    has_bands = spare > 0 and alpha == _UNSPECIFIED and colours.endswith("grey")
    if spare < 0 or has_bands or any(meanings[1:]):
        raise InputError(
            f"its {page.samplesperpixel} channels are not {colours} with one alpha at most: "
            "save the channel to solve by itself"
        )
    return alpha


def _bits(page: "TiffPage") -> int:
    bits: Any = page.bitspersample
    form = page.sampleformat
    if not isinstance(bits, int):
        raise InputError(f"its channels have unequal depths, {bits}: save it with 8 or 16 bits")
    if form != _FLOAT and (form != _UNSIGNED or bits > 16):
        what = {_UNSIGNED: f"{bits}-bit", _SIGNED: "signed", _UNTYPED: "untyped"}.get(
            form, "complex"
        )
        raise InputError(
            f"{what} levels have no agreed white: "
            "save it with 8 or 16 unsigned bits, or as floats in 0…1"
        )
    return bits


def _require_whole(page: "TiffPage", size: int) -> None:
    """tifffile would fill what is missing with zeros."""
    parts = list(zip(page.dataoffsets, page.databytecounts, strict=False))
    if len(parts) < math.prod(page.chunked) or any(start + count > size for start, count in parts):
        raise ValueError("it is cut short")
    if not all(map(all, parts)):
        raise InputError("some of its strips or tiles hold no data: save it with all its pixels")


def _through_pillow(content: bytes, page: "TiffPage") -> Floats:
    if page.is_subifd:
        raise NotImplementedError(f"{_name(page.compression)} data in a SubIFD")
    image = TiffImagePlugin.TiffImageFile(io.BytesIO(content))
    image.seek(page.index)
    return pillow_levels(image)


def _levels(page: "TiffPage", colours: str, bits: int, alpha: int) -> Floats:
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    samples = np.concatenate(list(planes), axis=-1)
    samples = samples[..., : _CHANNELS[colours] + (alpha != _UNSPECIFIED)]
    white = 1 if samples.dtype.kind == "f" else 2**bits - 1
    if colours == "palette":
        if samples.dtype.kind == "f":
            raise NotImplementedError("a palette with floats for its indices")
        shades = _palette(page.colormap)[samples[..., 0].astype(np.intp)]
        samples, colours, white = np.dstack([shades, samples[..., 1:] / white]), "grey", 1
    return levels_of(samples, colours, white, premultiplied=alpha == _PREMULTIPLIED)


def _palette(colormap: NDArray[Any] | None) -> Floats:
    """The grey level of each entry. Entries have 16 bits, which most writers fill from 8."""
    if colormap is None:
        raise ValueError("it has no palette")
    entries = colormap.T[np.newaxis]
    if 0 < entries.max() < 256:
        raise InputError("its palette could be of 8 bits, or a very dark one of 16: save it as RGB")
    high, low = np.divmod(entries, 256)
    is_eight_bit = np.all(low == 0) or np.all(low == high)
    levels = levels_of(high, "RGB", 255) if is_eight_bit else levels_of(entries, "RGB", 65535)
    return np.asarray(levels[0])


def _name(value: Any) -> str:
    """Of a tag's value. tifffile leaves as a number one that it does not know."""
    return str(getattr(value, "name", value))
