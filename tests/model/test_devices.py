"""The device description, and what it lets through of a user's SPICE."""

import pickle
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from foveate_model import storage
from foveate_model.devices.description import Devices, is_given
from foveate_model.support.errors import InputError

AMPLIFIER = """\
* A vendor's header, © and all
.SUBCKT Amp inp inn ; the inputs
+ out PARAMS: a=1e5
E1 out 0 inp inn {a}
.ENDS
.END
"""
OPAMP = '[opamp]\nfile = "amp.lib"\nname = "amp"\npins = ["plus", "minus", "out"]\n'


@pytest.fixture
def read(tmp_path):
    def read(toml, spice=AMPLIFIER):
        (tmp_path / "amp.lib").write_text(spice)
        (tmp_path / "chip.toml").write_text(toml)
        return Devices.read(tmp_path / "chip.toml")

    return read


def test_a_file_gives_what_the_keywords_give(read, tmp_path):
    opamp = {"file": tmp_path / "amp.lib", "name": "amp", "pins": ["plus", "minus", "out"]}
    devices = read(f"opamp_offset = 1e-3\nrail = 3\nadc_bits = 10\n{OPAMP}")
    assert devices == Devices(opamp_offset=1e-3, rail=3, adc_bits=10, opamp=opamp)
    assert devices.opamp.text.splitlines() == [
        ".SUBCKT Amp inp inn out PARAMS: a=1e5",
        "E1 out 0 inp inn {a}",
        ".ENDS",
    ]
    storage.save(tmp_path, {"devices": devices})
    assert storage.load(tmp_path)["devices"] == devices


@pytest.mark.parametrize("name", [field.name for field in fields(Devices)])
def test_every_key_is_checked(read, name):
    with pytest.raises(InputError, match=f"chip.toml: {name} is '1k'; give"):
        read(f'{name} = "1k"')


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("opamp_ofset = 1", "no key 'opamp_ofset'; the nearest is opamp_offset$"),
        ("leakage = 1n", "line 1"),
        ("leakage = nan", "leakage is nan"),
        ("opamp_slew = 1e-320", "give 100 to 1e.30 volts a second"),
        ("leakage = 1e-300", "give 0, or a size from 1e-30"),
        ("noise = true", "noise is True"),
        ("resistor_mismatch = 5", "0.01 is 1 %"),
        ("dac_bits = 7.5", "whole number from 2 to 24"),
        (OPAMP.replace("pins", "pin"), "no opamp key 'pin'; the nearest is pins"),
        (OPAMP.replace("amp.lib", "lost.lib"), "lost.lib: No such file"),
        (OPAMP.replace('"amp"', '"ampp"'), "no subcircuit 'ampp'; the nearest is amp"),
        (OPAMP.replace('"out"', '"out", "vdd"'), r"3 pins \(inp inn out\), and `pins` lists 4"),
        (OPAMP.replace('"out"', '"output"'), "no opamp pin 'output'; the nearest is out"),
        (OPAMP.replace('"minus"', '"plus"'), "lists plus 2 times"),
    ],
)
def test_a_slip_is_named(read, toml, message):
    with pytest.raises(InputError, match=message):
        read(toml)


@pytest.mark.parametrize(
    "line",
    [
        ".control",
        " \t.CONTROL",
        "R1 a b 1\r.control",
        "R1 a b 1\f.control",
        "\0.control",
        "R1 a b \\\\",
        ".include other.lib",
        ".lib other.lib tt",
        ".options method=trap",
        "A1 a b program",
        'V1 a b PWL FILE "data.txt"',
        "V1 a b pwl file=data.txt",
        ".model slab numd output rootfile=data",
        "R1 a b 1\x1a.control",
        "R1 a $G_SUPPLY 1",
        ".ends\nVstray 1 0 1",
        ".ends",
        ".subckt open a",
    ],
)
def test_only_a_circuit_gets_through(read, line):
    with pytest.raises(InputError, match=r"amp\.lib: (line \d|a \.subckt never ends)"):
        read(OPAMP, AMPLIFIER.replace("E1", f"{line}\nE1"))


@pytest.mark.parametrize("value", ["nan", "inf", "-1e300", "1e-300", "1e300", "-1e3"])
@pytest.mark.parametrize("name", [field.name for field in fields(Devices)])
def test_every_number_is_bounded(read, name, value):
    with pytest.raises(InputError, match=f"{name} is .*; give"):
        read(f"{name} = {value}")


def test_a_figure_that_is_given_is_told_from_its_default(read):
    devices = replace(read(f"opamp_gain = 1e5\n{OPAMP}"), noise=0.1)
    again = read(devices.to_toml() + OPAMP)
    for found in (devices, again, pickle.loads(pickle.dumps(devices))):
        assert is_given(found, "opamp_gain")
        assert not any(is_given(found, x) for x in ("opamp_bandwidth", "opamp_slew", "resistance"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_a_file_as_a_vendor_saves_it(read, tmp_path, encoding):
    read(OPAMP)
    text = "Amp, © Acme\n" + AMPLIFIER.replace(".ENDS\n.END", "C1 out\xa00 2µF\n.ENDS\nAll rights")
    (tmp_path / "amp.lib").write_bytes((text + "\x1a").replace("\n", "\r\n").encode(encoding))
    cards = Devices.read(tmp_path / "chip.toml").opamp.text.splitlines()
    assert cards[1:] == ["E1 out 0 inp inn {a}", "C1 out 0 2uF", ".ENDS"]


def test_a_command_in_a_comment_is_dropped(read):
    assert "echo" not in read(OPAMP, "*# echo hello\n" + AMPLIFIER).opamp.text


def test_a_stored_chip_is_drawn_again_as_it_was():
    contents = storage.load(Path(__file__).parent / "stored" / "format-1")
    np.testing.assert_allclose(contents["chip"].offsets, contents["offsets"], rtol=1e-12)
    np.testing.assert_allclose(contents["chip"].links, contents["links"], rtol=1e-12)
