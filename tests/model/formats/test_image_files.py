"""Images of every mode give the grey levels that a viewer shows."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

from foveate_model.problems.membrane import Membrane

GREY = np.array([[0, 51, 102], [153, 204, 255]], dtype=np.uint8)
PICTURE = Image.fromarray(GREY)


def saved(image, kind="PNG", **settings):
    file = io.BytesIO()
    image.save(file, kind, **settings)
    return file.getvalue()


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        *((mode, "PNG") for mode in ("L", "LA", "P", "RGB", "RGBA")),
        *(("L", kind) for kind in ("TIFF", "BMP", "GIF", "PPM")),
        ("CMYK", "TIFF"),
    ],
)
def test_eight_bit_files_are_recognised_by_content(read, mode, kind):
    assert read("picture", saved(PICTURE.convert(mode), kind)).image == pytest.approx(GREY / 255)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_sixteen_bit_levels_are_scaled_by_the_depth_and_not_by_the_brightest(read, kind):
    levels = np.array([[0, 1, 300, 40000]], dtype=np.uint16)
    assert np.array_equal(read("deep", saved(Image.fromarray(levels), kind)).image, levels / 65535)


def test_colours_and_palettes_give_their_luma(read):
    image = Image.fromarray(np.array([[2, 1, 0]], dtype=np.uint8))
    image.putpalette([0, 0, 255, 0, 255, 0, 255, 0, 0])
    for form in (image, image.convert("RGB")):
        levels = read("a.png", saved(form)).image[0]
        assert levels == pytest.approx([0.299, 0.587, 0.114], abs=0.5 / 255)


def test_transparent_pixels_lie_over_white(read):
    black = Image.merge("LA", (Image.new("L", PICTURE.size), PICTURE))
    assert read("a.png", saved(black)).image == pytest.approx(1 - GREY / 255)
    assert read("a.png", saved(PICTURE, transparency=51)).image[0].tolist() == [0, 1, 0.4]


def test_a_photograph_is_turned_upright(read):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert read("a.png", saved(PICTURE, exif=exif)).image == pytest.approx(np.rot90(GREY, -1) / 255)


def test_options_reach_the_model(read):
    two_label = read("a.png", saved(PICTURE), means=(0.25, 0.65), smoothness=0.05)
    assert (two_label.means, two_label.smoothness) == ((0.25, 0.65), 0.05)
    membrane = read("a.png", saved(PICTURE), image_model="membrane", smoothness=2, line_cost=0)
    assert (type(membrane), membrane.smoothness, membrane.line_cost) == (Membrane, 2, 0)


@pytest.mark.parametrize("level", [0, 255])
def test_one_pixel_is_a_problem(read, level):
    content = saved(Image.new("L", (1, 1), level))
    assert read("a.png", content).score([[level > 0]]) == 0
    membrane = read("a.png", content, image_model="membrane")
    assert membrane.answer({"f": membrane.image}).value == 0


def claiming(width, height):
    content = saved(PICTURE)
    header = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (b"3 0\n", {}, "is none of PNG"),
        (saved(PICTURE)[:-20], {}, "damaged"),
        (saved(PICTURE)[:-13] + b"?" + saved(PICTURE)[-12:], {}, "damaged"),
        (claiming(5000, 5000), {}, "past the limit of 16,777,216"),
        (claiming(10**5, 10**5), {}, "past the limit of 16,777,216"),
        (saved(PICTURE, "TIFF", save_all=True, append_images=[PICTURE]), {}, "several frames"),
        (saved(PICTURE.convert("F"), "TIFF"), {}, "must lie in 0…1, not 0…255"),
        (saved(PICTURE), {"maximize": True}, "--maximize applies only"),
        (saved(PICTURE), {"line_cost": 1}, "--line-cost applies only"),
        (saved(PICTURE), {"image_model": "membrane", "means": (0, 1)}, "--means applies only"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faulty_images(refusal, content, options, expected):
    assert expected in refusal("a.png", content, **options)
