"""Image files as grey levels in 0…1."""

import io
import warnings

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from foveate_model.errors import InputError
from foveate_model.formats.source import Source, naming
from foveate_model.problems.grey import grey_levels
from foveate_model.problems.limits import MAX_VARIABLES, check_size
from foveate_model.types import Floats

_KINDS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "PPM", "WEBP")


def read_grey(source: Source) -> Floats:
    """The image as a viewer shows it: upright, and over white where it is transparent."""
    with naming(source.path), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of odd metadata, and of sizes that are refused here
        try:
            return grey_levels(_levels(_checked_image(source.content)))
        except InputError:
            raise
        except Image.DecompressionBombError:
            fault = f"it is past the limit of {MAX_VARIABLES:,} pixels: scale it down"
        except UnidentifiedImageError:
            fault = f"it is damaged, or is none of {', '.join(_KINDS)}: save it again as PNG"
        except (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError) as error:
            fault = f"the image is damaged ({error}): save it again"
        raise InputError(fault)


def _checked_image(content: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(content), formats=_KINDS)
    check_size(image.width * image.height, MAX_VARIABLES, "pixels")
    image.verify()  # the checksums, which decoding skips; it leaves the image unusable
    image = Image.open(io.BytesIO(content), formats=_KINDS)
    # A camera's MPO file is one photograph followed by its previews.
    if getattr(image, "is_animated", False) and image.format != "MPO":
        raise InputError("it holds several frames: save the one to solve by itself")
    return image


def _levels(image: Image.Image) -> Floats:
    tags = dict(image.getexif()) if image.format == "TIFF" else {}
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "F":
        return np.asarray(image, dtype=np.float64)
    if image.mode == "I" and image.format == "TIFF":
        raise InputError("signed and 32-bit levels have no agreed white: save it with 8 or 16 bits")
    if image.mode.startswith("I"):
        # Pillow's own conversion would clip these at 255.
        samples = np.asarray(image, dtype=np.float64)
        levels = samples / (2 ** np.max(tags.get(ExifTags.Base.BitsPerSample, 16)) - 1)
        if tags.get(ExifTags.Base.PhotometricInterpretation) == 0:  # white is zero
            levels = 1 - levels
        return np.where(samples == image.info.get("transparency"), 1.0, levels)
    grey, opacity = np.moveaxis(np.asarray(image.convert("RGBA").convert("LA")) / 255, -1, 0)
    return np.asarray(grey * opacity + (1 - opacity))
