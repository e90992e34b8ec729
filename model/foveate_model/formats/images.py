"""Image files as grey levels in 0…1."""

import re
import struct
import warnings
import zlib
from collections.abc import Callable

from foveate_model.formats.rasters.netpbm import read_netpbm
from foveate_model.formats.rasters.pillow import read_png, read_with_pillow
from foveate_model.formats.rasters.samples import GreyImage
from foveate_model.formats.rasters.tiff import read_tiff
from foveate_model.formats.source import Source, naming
from foveate_model.support.errors import InputError

# A table's first row may start with a name such as P2, so the whole header has to fit.
_NUMBER = rb"(?:\s|#[^\r\n]*+)++\d++"
_NETPBM = rb"P[2356](?:%b){3}\s|P[14fF](?=[\r\n])(?:%b){2}\s|P7\s+(?:#|[A-Z]{5,8} )" % (
    _NUMBER,
    _NUMBER,
)
_ISO_BRAND = rb"\0\0\0.ftyp(?:....){0,8}?"

_KINDS = {
    # name: (signature, suffixes). Cameras' raw files come first, since some pass for TIFF.
    "camera raw": (
        rb"II\*\0....CR\x02|....ftypcrx |FUJIFILMCCD|IIR[OS]\x08\0|IIU\0",
        "dng|cr[23]|nef|arw|orf|raf|rw2",
    ),
    "PNG": (rb"\x89PNG", "a?png"),
    "JPEG": (rb"\xff\xd8\xff(?!\xf7)", "jpe?g"),
    "TIFF": (rb"II[*+]\0|MM\0[*+]", "tiff?"),
    "BMP": (rb"BM....\0{4}|BM.{12}[\x0c\x28\x6c\x7c]\0{3}", "bmp"),
    "GIF": (rb"GIF8[79]a", "gif"),
    "PNM": (_NETPBM, "p[bgpnaf]m"),
    "WebP": (rb"RIFF....WEBP", "webp"),
    "AVIF": (_ISO_BRAND + rb"avi[fs]", "avif"),
    "HEIC": (_ISO_BRAND + rb"(?:he[iv][cxms]|m[is]f1)", "hei[cf]|hif"),
    "JPEG 2000": (rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", "jp[2fx]|j2[ck]"),
    "JPEG XL": (rb"\0\0\0\x0cJXL |\xff\x0a", "jxl"),
    "JPEG XR": (rb"II\xbc", "jxr"),
    "JPEG-LS": (rb"\xff\xd8\xff\xf7", "jls"),
    "OpenEXR": (rb"v/1\x01", "exr"),
    "Radiance HDR": (rb"#\?(?:RADIANCE|RGBE)\n", None),
    "Photoshop": (rb"8BPS\0", "ps[db]"),
    "GIMP": (rb"gimp xcf ", "xcf"),
    "DICOM": (rb".{128}DICM\x02\0", "dcm"),
    "FITS": (rb"SIMPLE  = ", "fits"),
    "ICO": (rb"\0\0[\x01\x02]\0[^\0]\0", "ico"),
    "ICNS": (rb"icns\0", "icns"),
    "QOI": (rb"qoif\0", "qoi"),
    "DDS": (rb"DDS \|\0", "dds"),
    "PCX": (rb"\n[\0\x02-\x05][\0\x01][\x01\x02\x04\x08]", "pcx"),
    "SGI": (rb"\x01\xda[\0\x01][\x01\x02]", "sgi"),
    "Sun raster": (rb"\x59\xa6\x6a\x95", None),
    "TGA": (rb".\0[\x02\x03\n\x0b]\0{5}|.\x01[\x01\t]\0\0", "tga"),
    "XPM": (rb"/\* XPM \*/", "xpm"),
    "XBM": (rb"#define \S+_width \d", "xbm"),
    "SVG": (rb"(?:<[?!][^>]*+>\s*+)*+<svg\b", "svgz?"),
    "PDF": (rb"%PDF-\d", "pdf"),
    "PostScript": (rb"%!PS-Adobe|\xc5\xd0\xd3\xc6", "eps"),
}
_READERS: dict[str, Callable[[bytes, str], GreyImage]] = {
    "PNG": read_png,
    "JPEG": read_with_pillow,
    "TIFF": read_tiff,
    "BMP": read_with_pillow,
    "GIF": read_with_pillow,
    "PNM": read_netpbm,
    "WebP": read_with_pillow,
}

# The libraries raise all of these, and only their words tell a rare kind from a broken file.
_DECODING_ERRORS = (
    *(OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, RuntimeError),
    *(ArithmeticError, AttributeError, AssertionError, struct.error, zlib.error),
)
_UNSUPPORTED = re.compile("unsupported|not supported|cannot handle|not implemented", re.IGNORECASE)


def is_image(source: Source) -> bool:
    """By its signature or its suffix, whether or not its format is one that is read."""
    return bool(_kind_by_signature(source) or _kind_by_suffix(source))


def read_image(source: Source) -> GreyImage:
    """The image as a viewer shows it: upright, and over white where it is transparent."""
    kind, named = _kind_by_signature(source), _kind_by_suffix(source)
    if kind is None and (named not in _READERS or (named == "PNM" and source.content[:1] == b"P")):
        kind = named  # their signatures here are narrower than their formats
    with naming(source.path), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of odd metadata, and of sizes that are refused here
        if kind is None:
            raise InputError(
                f"it is damaged, or is none of {', '.join(_READERS)}: save it again as PNG"
            )
        if kind not in _READERS:
            raise InputError(f"{kind} images are not read: save it as PNG or TIFF")
        try:
            return _READERS[kind](source.content, kind)
        except InputError:
            raise
        except _DECODING_ERRORS as error:
            cause = " ".join(str(error).split())[:160]
            is_rare = isinstance(error, NotImplementedError) or _UNSUPPORTED.search(cause)
            fault = f"this kind of {kind} is not read" if is_rare else f"the {kind} is damaged"
            raise InputError(f"{fault} ({cause}): save it again as PNG") from None


def _kind_by_signature(source: Source) -> str | None:
    return next((x for x in _KINDS if re.match(_KINDS[x][0], source.content, re.DOTALL)), None)


def _kind_by_suffix(source: Source) -> str | None:
    suffixes = ((kind, suffix) for kind, (_, suffix) in _KINDS.items() if suffix)
    return next((kind for kind, x in suffixes if re.fullmatch(x, source.suffix[1:])), None)
