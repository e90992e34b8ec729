"""An image is read at its own depth, or refused with the true cause."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from foveate_model.formats.images import is_image, read_image
from foveate_model.formats.source import Source
from foveate_model.support.errors import InputError

LUMA = np.array([0.299, 0.587, 0.114])
DEEP = np.random.default_rng(1).integers(0, 2**16, (3, 5, 5)).astype(np.uint16)
SHARES = DEEP / 65535
GREY, RGB, ALPHA = SHARES[..., 0], SHARES[..., :3] @ LUMA, SHARES[..., 3]
BYTES = (DEEP >> 8).astype(np.uint8)


def source(content, name="picture"):
    return Source(Path(name), content, None)


def levels(content):
    assert is_image(source(content))
    return read_image(source(content)).levels


def close_to(expected):
    return pytest.approx(expected, abs=1e-12)


def over_white(grey, alpha):
    return grey * alpha + 1 - alpha


def tiff(*pages, byteorder=None, **settings):
    """Each page is an array, or an array and its own settings."""
    file = io.BytesIO()
    with tifffile.TiffWriter(file, byteorder=byteorder) as writer:
        for page in pages:
            samples, own = page if isinstance(page, tuple) else (page, {})
            writer.write(samples, **{"photometric": "minisblack", **settings, **own})
    return file.getvalue()


def retagged(content, **values):
    file = io.BytesIO(content)
    with tifffile.TiffFile(file) as opened:
        for name, value in values.items():
            opened.pages[0].tags[name].overwrite(value)
    return file.getvalue()


def packed(samples, bits):
    """Each row's samples end to end, padded to a whole byte."""
    digits = samples.reshape(len(samples), -1, 1) >> np.arange(bits)[::-1] & 1
    return np.packbits(digits.reshape(len(samples), -1).astype(np.uint8), axis=1)


def png(samples, bits, **chunks):
    samples = np.atleast_3d(samples)
    height, width, channels = samples.shape
    header = struct.pack(">IIBB3x", width, height, bits, (0, 4, 2, 6)[channels - 1])
    rows = b"".join(b"\0" + row.tobytes() for row in packed(samples, bits))
    content = b"\x89PNG\r\n\x1a\n"
    for name, body in {"IHDR": header, **chunks, "IDAT": zlib.compress(rows), "IEND": b""}.items():
        chunk = name.encode() + body
        content += struct.pack(">I", len(body)) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return content


def saved(kind, mode="RGB", **settings):
    file = io.BytesIO()
    Image.fromarray(BYTES[..., :3]).convert(mode).save(file, kind, **settings)
    return file.getvalue()


def pam(samples, kind):
    head = f"P7\nWIDTH 5\nHEIGHT 3\nDEPTH {samples.shape[2]}\nMAXVAL 65535\nTUPLTYPE {kind}\n"
    return f"{head}ENDHDR\n".encode() + samples.astype(">u2").tobytes()


@pytest.mark.parametrize(
    ("channels", "expected", "name"),
    [
        ([0, 3], over_white(GREY, ALPHA), "GRAYSCALE_ALPHA"),
        ([0, 1, 2], RGB, "RGB"),
        ([0, 1, 2, 3], over_white(RGB, ALPHA), "RGB_ALPHA"),
    ],
)
def test_sixteen_bits_of_colour_and_alpha_are_kept(channels, expected, name):
    samples = DEEP[..., channels]
    how = {"photometric": "rgb"} if "RGB" in name else {}
    how["extrasamples"] = ["unassalpha"] * ("ALPHA" in name)
    for content in (
        png(samples, 16),
        pam(samples, name),
        tiff(samples, planarconfig="contig", compression="lzw", predictor=True, **how),
        tiff(samples, planarconfig="contig", tile=(16, 16), byteorder=">", **how),
        tiff(np.moveaxis(samples, -1, 0), planarconfig="separate", **how),
    ):
        assert levels(content) == close_to(expected)


@pytest.mark.parametrize("white", [7, 100, 1000, 65535])
@pytest.mark.parametrize(("raw", "plain", "weights"), [("P5", "P2", [1]), ("P6", "P3", LUMA)])
def test_a_netpbm_file_names_its_own_white(white, raw, plain, weights):
    samples = DEEP[..., : len(weights)].astype(int) % (white + 1)
    head, expected = f"\n# 1 2 P\n5 3\n{white}\n", samples @ weights / white
    body = samples.astype(">u2" if white > 255 else "u1").tobytes()
    assert levels((raw + head).encode() + body + b"\n") == close_to(expected)
    assert levels((plain + head + " ".join(map(str, samples.flat))).encode()) == close_to(expected)


def test_netpbm_bitmaps_have_one_for_black_and_floats_start_at_the_bottom():
    assert levels(b"P1\n3 1\n1 01\n").tolist() == [[0, 1, 0]]
    assert levels(b"P4\n3 1\n\xa0\n").tolist() == [[0, 1, 0]]
    assert levels(b"Pf\n1 2\n-1.0\n" + struct.pack("<2f", 0.25, 1)).tolist() == [[1], [0.25]]
    assert levels(b"PF\n1 1\n1.0\n" + struct.pack(">3f", 1, 0, 0)).tolist() == [[0.299]]


@pytest.mark.parametrize("bits", [1, 2, 4, 8, 16])
def test_a_transparent_level_is_white_at_every_depth(bits):
    samples = DEEP[..., 0] >> (16 - bits)
    key = int(samples.min())
    expected = np.where(samples == key, 1, samples / (2**bits - 1))
    assert levels(png(samples, bits, tRNS=struct.pack(">H", key))) == close_to(expected)


def test_a_transparent_colour_is_matched_in_all_sixteen_bits():
    samples = np.array([[[300, 400, 500], [300, 400, 501]]])
    content = png(samples, 16, tRNS=struct.pack(">3H", 300, 400, 500))
    assert levels(content)[0] == close_to([1, samples[0, 1] @ LUMA / 65535])


@pytest.mark.parametrize("bits", [1, 2, 4, 10, 12])
def test_a_tiff_s_packed_samples_are_scaled_by_their_depth(bits):
    samples = DEEP[..., [0, 3]] >> (16 - bits)
    rows = np.pad(packed(samples, bits).ravel(), (0, 60))[:60].view(np.uint16).reshape(3, 5, 2)
    content = tiff(rows, planarconfig="contig", extrasamples=["unassalpha"])
    expected = over_white(*np.moveaxis(samples / (2**bits - 1), -1, 0))
    assert levels(retagged(content, BitsPerSample=(bits, bits))) == close_to(expected)


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
def test_floats_are_levels(kind, byteorder):
    samples = SHARES[..., :3].astype(kind)
    grey, exact = samples[..., 0], samples.astype(float)
    assert np.array_equal(levels(tiff(grey, byteorder=byteorder)), grey)
    assert levels(tiff(samples, photometric="rgb", byteorder=byteorder)) == close_to(exact @ LUMA)
    inverted = tiff(grey, photometric="miniswhite", byteorder=byteorder)
    assert levels(inverted) == close_to(1 - exact[..., 0])


def test_white_is_zero_inverts_the_grey_and_not_the_alpha():
    how = {"photometric": "miniswhite", "planarconfig": "contig", "extrasamples": ["unassalpha"]}
    assert levels(tiff(DEEP[..., [0, 3]], **how)) == close_to(over_white(1 - GREY, ALPHA))


def test_premultiplied_colour_is_not_multiplied_again():
    samples = np.dstack([SHARES[..., :3] * ALPHA[..., None], ALPHA])
    content = tiff(samples, photometric="rgb", extrasamples=["assocalpha"])
    assert levels(content) == close_to(over_white(RGB, ALPHA))


def test_inks_are_taken_from_white():
    expected = (1 - SHARES[..., :3]) @ LUMA * (1 - SHARES[..., 3])
    assert levels(tiff(DEEP[..., :4], photometric="separated")) == close_to(expected)


def test_a_tiff_s_palette_has_sixteen_bits():
    palette = np.random.default_rng(2).integers(0, 2**16, (3, 256)).astype(np.uint16)
    content = tiff(BYTES[..., 0], photometric="palette", colormap=palette)
    assert levels(content) == close_to((LUMA @ palette / 65535)[BYTES[..., 0]])


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *((mode, "tiff_lzw") for mode in ("1", "L", "LA", "P", "PA", "RGB", "RGBA", "CMYK")),
        *(("1", "group4"), ("RGB", "jpeg"), ("YCbCr", "jpeg"), ("YCbCr", "tiff_lzw")),
    ],
)
def test_an_eight_bit_tiff_has_the_levels_that_pillow_shows(mode, compression):
    content = saved("TIFF", mode, compression=compression)
    shown = Image.open(io.BytesIO(content)).convert("RGBA").convert("L")
    assert np.array_equal(levels(content), np.asarray(shown) / 255)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_deep_image_is_turned_upright(orientation):
    places = Image.fromarray(np.arange(15, dtype=np.uint8).reshape(3, 5))
    (exif := places.getexif())[274] = orientation
    expected = close_to(GREY.ravel()[np.asarray(ImageOps.exif_transpose(places))])
    assert levels(tiff(DEEP[..., 0], extratags=[(274, "H", 1, orientation)])) == expected
    assert levels(png(DEEP[..., 0], 16, eXIf=exif.tobytes()[6:])) == expected


def test_a_thumbnail_is_passed_over():
    picture, thumbnail = DEEP[..., 0], (BYTES[:2, :2, 0], {"subfiletype": 1})
    assert levels(tiff(picture, thumbnail)) == close_to(GREY)
    assert levels(tiff(thumbnail, picture)) == close_to(GREY)
    assert levels(tiff((picture, {"subifds": 1}), thumbnail)) == close_to(GREY)
    assert levels(tiff((thumbnail[0], thumbnail[1] | {"subifds": 1}), picture)) == close_to(GREY)


@pytest.mark.parametrize(
    ("content", "description"),
    [
        (tiff(DEEP[..., :3], photometric="rgb"), "16-bit RGB TIFF"),
        (tiff(GREY, photometric="miniswhite"), "64-bit float white-is-zero grey TIFF"),
        (png(DEEP[..., :2], 16), "16-bit grey PNG with transparency"),
        (saved("GIF"), "8-bit palette GIF"),
        (saved("JPEG", "CMYK"), "8-bit CMYK JPEG"),
        (b"P2 1 1 99 5", "100-level grey PNM"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_reading_is_described(content, description):
    assert read_image(source(content)).description == description


TWO_PAGES = tiff(DEEP[..., 0], DEEP[..., 1])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        *((tiff(DEEP[..., 0].astype(x)), "signed levels") for x in ("i1", "i2", "i4")),
        (tiff(DEEP[..., 0].astype("u4")), "32-bit levels"),
        (tiff(GREY.astype("c8")), "complex levels"),
        (tiff(SHARES[..., :3] * [1, 1, 2], photometric="rgb"), "must lie in 0…1"),
        (tiff(GREY * np.nan), "must be finite"),
        (tiff(DEEP, planarconfig="contig"), "its 5 channels"),
        (tiff(DEEP[..., 0], photometric="cfa"), "raw samples"),
        (tiff(DEEP[..., :3], photometric="cielab"), "16-bit Lab"),
        (retagged(tiff(DEEP[..., 0]), Compression=34661), "this kind of TIFF"),
        (tiff(BYTES[..., 0], photometric="palette", colormap=np.ones((3, 256), "u2")), "palette"),
        (tiff(DEEP[..., 0], (GREY > 0.5, {"subfiletype": 4, "photometric": "mask"})), "mask"),
        (TWO_PAGES, "several frames"),
        (tiff(DEEP, truncate=True), "several frames"),
        (b"P5 1 1 255 aP5 1 1 255 b", "several frames"),
        (TWO_PAGES[: TWO_PAGES.index(DEEP[..., 0].tobytes()) + 30], "TIFF is damaged"),
        (tiff(DEEP[..., 0])[:-2], "cut short"),
        (retagged(tiff(DEEP[..., 0]), ImageWidth=10**7), "past the limit"),
        (b"P5 99999 99999 255 a", "past the limit"),
        (b"P6 2 2 65535 abc", "PNM is damaged"),
        (b"P2 1 1 9 10", "must lie in 0…1"),
        (saved("JPEG").replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c"), "12-bit"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC images are not read"),
        (b"\0\0\0\x18ftypmif1\0\0\0\0mif1avif", "AVIF images"),
        (saved("JPEG2000"), "JPEG 2000 images"),
        (b'<?xml version="1.0"?>\n<svg width="1"/>', "SVG images"),
        *((saved(x), f"{x} images") for x in ("TGA", "PCX", "SGI", "DDS", "PDF")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_true_cause_is_named(content, cause, caplog):
    with pytest.raises(InputError, match=cause) as caught:
        levels(content)
    assert ("damaged" in str(caught.value)) == (cause.endswith(("damaged", "short")))
    assert not caplog.records


@pytest.mark.parametrize("text", ["P2 3 4\nP3 5 6\n", "P1 0 1\n0 1 1\n", "BMW Audi 1\n", "% 1 2\n"])
def test_a_table_is_not_taken_for_an_image(text):
    assert not is_image(source(text.encode()))


def test_a_suffix_names_a_format_unless_the_content_names_another():
    with pytest.raises(InputError, match="camera raw images are not read"):
        read_image(source(b"\1\2\3", "a.NEF"))
    assert read_image(source(saved("JPEG"), "a.heic")).description == "8-bit RGB JPEG"
