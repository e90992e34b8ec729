"""The device description, and what it lets through of a user's SPICE."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from foveate_model import storage
from foveate_model.devices import Devices
from foveate_model.errors import InputError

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
        ("opamp_slew = 1e-320", "a size from 1e-30"),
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
        ".ends\nVstray 1 0 1",
        ".ends",
        ".subckt open a",
    ],
)
def test_only_a_circuit_gets_through(read, line):
    with pytest.raises(InputError, match=r"amp\.lib: (line \d|a \.subckt never ends)"):
        read(OPAMP, AMPLIFIER.replace("E1", f"{line}\nE1"))


def test_a_command_in_a_comment_is_dropped(read):
    assert "echo" not in read(OPAMP, "*# echo hello\n" + AMPLIFIER).opamp.text


def test_a_stored_chip_is_drawn_again_as_it_was():
    contents = storage.load(Path(__file__).parent / "stored" / "format-1")
    np.testing.assert_allclose(contents["chip"].offsets, contents["offsets"], rtol=1e-12)
    np.testing.assert_allclose(contents["chip"].links, contents["links"], rtol=1e-12)
