"""The FPGAs and boards that the flow knows, and what their tools must be told."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from foveate_hdl.fpga.pll import Ecp5Pll, Ice40Pll, Pll
from foveate_model.support.errors import InputError

LEAST_MHZ = 0.001  # nextpnr keeps a period in 32 bits of picoseconds
MOST_MHZ = 1000
DEFAULT_TIMEOUT = 7200.0

# Each JSON key, and what a message calls it.
RESOURCES = {"luts": "LUTs", "flip_flops": "flip-flops", "block_rams": "block RAMs", "dsps": "DSPs"}


@dataclass(frozen=True, kw_only=True)
class Family:
    """An FPGA family's tools. `cells` maps Yosys cell types to a resource and an amount."""

    synthesis: str
    router: str
    layout_flag: str
    packer: str
    pin_format: str
    bitstream_suffix: str
    cells: Mapping[str, tuple[str, int]]
    packed_lut: str
    block_ram_bits: int
    pll: type[Pll]


@dataclass(frozen=True, kw_only=True)
class Part:
    """An FPGA. `packages` counts their pins, smallest first, and the later fields are defaults."""

    name: str
    family: Family
    router_flags: tuple[str, ...]
    totals: Mapping[str, int]
    packages: Mapping[str, int]
    mhz: float
    pll_mhz: float
    mesh: str
    neurons: int
    link: str = "bursts"
    words: Mapping[str, int] = field(default_factory=dict)


_ECP5 = Family(
    synthesis="synth_ecp5",
    router="nextpnr-ecp5",
    layout_flag="--textcfg",
    packer="ecppack",
    pin_format="lpf",
    bitstream_suffix=".bit",
    cells={
        "LUT4": ("luts", 1),
        "CCU2C": ("luts", 2),
        "TRELLIS_DPR16X4": ("luts", 4),
        "TRELLIS_FF": ("flip_flops", 1),
        "*DP*16KD": ("block_rams", 1),
        "MULT18X18D": ("dsps", 1),
    },
    packed_lut="TRELLIS_COMB",
    block_ram_bits=18 * 1024,
    pll=Ecp5Pll,
)
_ICE40 = Family(
    # With no LUT RAM, even a small memory is cheaper in a block. The eight flip-flops of a tile
    # share their enable and their reset, so one that serves fewer is cheaper as logic.
    synthesis='setattr -set ram_style "block" a:no_rw_check; '
    "synth_ice40 -dsp -no-rw-check -run :map_ffs; "
    "dfflegalize -cell $_DFF_P_ 0 -cell $_DFFE_PP_ 0 -cell $_SDFF_PP?_ 0 -cell $_SDFFCE_PP?P_ 0 "
    "-mince 8 -minsrst 8; synth_ice40 -run map_ffs:",
    router="nextpnr-ice40",
    layout_flag="--asc",
    packer="icepack",
    pin_format="pcf",
    bitstream_suffix=".bin",
    cells={
        "SB_LUT4": ("luts", 1),
        "SB_DFF*": ("flip_flops", 1),
        "SB_RAM40_4K*": ("block_rams", 1),
        "SB_MAC16": ("dsps", 1),
    },
    packed_lut="ICESTORM_LC",
    block_ram_bits=4 * 1024,
    pll=Ice40Pll,
)

# On a crowded part, the placer would otherwise try one cell for many minutes.
_GIVE_UP_SOONER = ("--placer-heap-cell-placement-timeout", "100")

# Speed grade 6 is the ECP5's slowest; the UP5K has only one.
_PARTS = (
    Part(
        name="ecp5-85k",
        family=_ECP5,
        router_flags=("--85k", "--speed", "6"),
        totals={"luts": 83640, "flip_flops": 83640, "block_rams": 208, "dsps": 156},
        packages={"CSFBGA285": 118, "CABGA381": 205, "CABGA554": 259, "CABGA756": 365},
        mhz=50.0,
        pll_mhz=75.0,
        mesh="128x128",
        neurons=2048,
    ),
    Part(
        name="ecp5-25k",
        family=_ECP5,
        router_flags=("--25k", "--speed", "6"),
        totals={"luts": 24288, "flip_flops": 24288, "block_rams": 56, "dsps": 28},
        packages={"TQFP144": 98, "CSFBGA285": 118, "CABGA256": 197, "CABGA381": 197},
        mhz=50.0,
        pll_mhz=75.0,
        mesh="64x64",
        neurons=512,
    ),
    Part(
        name="up5k",
        family=_ICE40,
        router_flags=("--up5k", *_GIVE_UP_SOONER),
        totals={"luts": 5280, "flip_flops": 5280, "block_rams": 30, "dsps": 8},
        packages={"uwg30": 21, "sg48": 39},
        mhz=24.0,
        pll_mhz=24.0,
        mesh="16x16",
        neurons=64,
        link="words",  # since a 2x2 digital torus leaves no room for bursts
        # With the usual words a 2x2 digital torus takes 96 % of the cells, and cannot be placed.
        words={"weight_bits": 6, "output_bits": 6, "state_bits": 10, "score_bits": 6},
    ),
)
PARTS = {part.name: part for part in _PARTS}

BOARDS = {file.stem: file for file in sorted(Path(__file__).with_name("boards").glob("*.toml"))}


def spelling(what: str, name: object, known: Collection[str]) -> str:
    """The known name that differs from this one only in its letters' case."""
    for spelt in known:
        if spelt.lower() == str(name).lower():
            return spelt
    raise InputError(f"{name!r:.60} is not a known {what}; give {', '.join(known)}")
