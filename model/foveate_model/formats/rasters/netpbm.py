"""PBM, PGM, PPM, PAM and PFM files, whose white is any level that the header names."""

import io
import re

import numpy as np
from netpbmfile import NetpbmFile

from foveate_model.formats.rasters.pillow import read_with_pillow
from foveate_model.formats.rasters.samples import (
    CHANNELS,
    GreyImage,
    described,
    levels_of,
    refuse_frames,
    require_size,
)
from foveate_model.support.errors import InputError

_COLOURS = {"BLACKANDWHITE": "grey", "GRAYSCALE": "grey", "RGB": "RGB", "CMYK": "CMYK"}
_UNNAMED = {1: "GRAYSCALE", 3: "RGB"}
_COMMENT = re.compile(rb"#[^\r\n]*")
_NEXT_HEADER = re.compile(rb"\s*P[1-7fF]\s")


def read_netpbm(content: bytes, kind: str) -> GreyImage:
    if content.startswith((b"P1", b"P2", b"P3")):
        content = _COMMENT.sub(b"", content) + b"\n"  # netpbmfile allows them in fewer places
        if b"P" in content[1:]:
            refuse_frames()
    if content.startswith(b"P1"):  # its digits need no spaces between them
        return read_with_pillow(content, kind)
    file = NetpbmFile(io.BytesIO(content))
    require_size(file.width, file.height)
    name, _, extra = (file.tupltype or _UNNAMED.get(file.depth, "")).partition("_")
    colours = _COLOURS.get(name, "")
    if not colours or file.depth != CHANNELS[colours] + extra.startswith("ALPHA"):
        raise InputError(
            f"its {file.depth} channels of type {file.tupltype!r} are not grey, RGB or CMYK: "
            "save it as PNG"
        )
    is_bitmap, is_float = file.magicnumber == "P4", file.dtype.kind == "f"
    if file.magicnumber not in ("P2", "P3"):
        row = -(-file.width // 8) if is_bitmap else file.width * file.depth * file.dtype.itemsize
        end = file.dataoffset + row * file.height
        if _NEXT_HEADER.match(content, end):
            refuse_frames()
        file = NetpbmFile(io.BytesIO(content[:end]))  # it would take spare bytes for frames
    white = 1 if is_float else file.maxval
    if not white:
        raise ValueError("its white is 0")
    samples = file.asarray().reshape(file.height, file.width, file.depth)
    if is_float:
        samples, depth = np.flipud(samples), "32-bit float"
    else:
        depth = f"{white + 1}-level" if white & (white + 1) else f"{white.bit_length()}-bit"
    levels = levels_of(samples, "white-is-zero grey" if is_bitmap else colours, white)
    return GreyImage(levels, described(depth, colours, kind, file.depth > CHANNELS[colours]))
