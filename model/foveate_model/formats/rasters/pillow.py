"""The formats that Pillow reads. It keeps 8 bits of a colour, so libpng decodes a PNG's pixels."""

import io

import numpy as np
from PIL import (
    BmpImagePlugin,
    ExifTags,
    GifImagePlugin,
    Image,
    ImageOps,
    JpegImagePlugin,
    PngImagePlugin,
    PpmImagePlugin,
    WebPImagePlugin,
)

from foveate_model.formats.rasters.samples import (
    GreyImage,
    described,
    levels_of,
    logged_by,
    refuse_frames,
    require_size,
    upright,
)
from foveate_model.support.types import Floats

# `Image.open` would hide why a file does not open. A camera's previews stay unread in a JPEG.
_FILES: dict[str, type[Image.Image]] = {
    "PNG": PngImagePlugin.PngImageFile,
    "JPEG": JpegImagePlugin.JpegImageFile,
    "BMP": BmpImagePlugin.BmpImageFile,
    "GIF": GifImagePlugin.GifImageFile,
    "PNM": PpmImagePlugin.PpmImageFile,
    "WebP": WebPImagePlugin.WebPImageFile,
}
_COLOURS = {"1": "grey", "L": "grey", "I": "grey", "F": "grey", "P": "palette", "CMYK": "CMYK"}
_PNG_DEPTH = 24  # the byte of the header that holds it


def read_with_pillow(content: bytes, kind: str) -> GreyImage:
    image = _opened(content, kind)
    depth = {"1": "1-bit", "F": "32-bit float"}.get(image.mode, "8-bit")
    description = described(depth, _colours(image), kind, image.has_transparency_data)
    return GreyImage(pillow_levels(image), description)


def read_png(content: bytes, kind: str) -> GreyImage:
    _opened(content, kind).verify()  # the checksums; it leaves the image unusable
    image, bits = _opened(content, kind), content[_PNG_DEPTH]
    description = described(f"{bits}-bit", _colours(image), kind, image.has_transparency_data)
    if bits == 8 or image.mode == "P":
        return GreyImage(pillow_levels(image), description)
    from imagecodecs import png_decode  # loads slowly

    orientation = image.getexif().get(ExifTags.Base.Orientation)
    with logged_by("imagecodecs"):
        samples = np.atleast_3d(png_decode(content))
    colours = "RGB" if samples.shape[-1] > 2 else "grey"
    levels = levels_of(samples, colours, 2 ** max(bits, 8) - 1)
    return GreyImage(upright(levels, orientation), description.replace("RGB", colours))


def pillow_levels(image: Image.Image) -> Floats:
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "F":
        return levels_of(np.asarray(image), "grey", 1)
    return levels_of(np.asarray(image.convert("RGBA").convert("LA")), "grey", 255)


def _opened(content: bytes, kind: str) -> Image.Image:
    image = _FILES[kind](io.BytesIO(content))  # type: ignore[call-arg]
    require_size(*image.size)
    if getattr(image, "is_animated", False):
        refuse_frames()
    return image


def _colours(image: Image.Image) -> str:
    return _COLOURS.get(image.mode.partition(";")[0].removesuffix("A"), "RGB")
