"""Board files, and the PLL that clocks a design on a board."""

import re
from functools import partial

import pytest

from foveate_hdl.fpga.board import Board
from foveate_hdl.fpga.flow import TOP, fpga_verilog, implement
from foveate_hdl.fpga.parts import BOARDS
from foveate_hdl.fpga.target import FAST_BAUDS, Target
from foveate_hdl.fpga.top import RESET_CLOCKS
from foveate_hdl.fpga.yowasp import ToolRunner
from foveate_model.support.errors import InputError
from foveate_model.support.tools import run_tool
from tests.hdl.scratchpad import Scratchpad

ICE40_BOARD = """\
part = "up5k"
package = "sg48"
oscillator_mhz = 12
loader = "ice40_generic"

[pins]
clk = 35
uart_rx = 6
uart_tx = 9
busy = 11
done = 37
"""


def board_file(folder, text=ICE40_BOARD):
    (path := folder / "my board.toml").write_bytes(text.encode())
    return path


@pytest.mark.parametrize("name", BOARDS)
def test_each_known_board_reads(name):
    assert Board.read(name.upper()).name == name


def test_a_file_as_an_editor_saves_it_reads_the_same(tmp_path):
    clean = Board.read(board_file(tmp_path))
    saved = "\ufeff# mine\n\n" + ICE40_BOARD.replace("up5k", "UP5K").replace("35", '"35"')
    assert Board.read(board_file(tmp_path, saved.replace("\n", "\r\n"))) == clean


def test_a_pin_that_is_held_high_may_have_capitals(tmp_path):
    board = Board.read(board_file(tmp_path, ICE40_BOARD + "[held_high]\nFLASH_CS = 16"))
    assert "set_io FLASH_CS 16" in board.pin_file().text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("oscillator_mhz", "oscilator", "there is no key 'oscilator'; the nearest is oscillator_m"),
        ('package = "sg48"', "", "it has no package"),
        ("sg48", "qfn48", "'qfn48' is not a known package of up5k"),
        ("= 12", '= "12 MHz"', "oscillator_mhz is '12 MHz'"),
        ("done = 37", "", "its pins lack done"),
        ("= 37", '= "37 # x"', "done's site is '37 # x'; give one word"),
        ("= 37", "= 3.7", "done's site is 3.7; give one word"),
        ("_generic", "; rm x", "loader is 'ice40; rm x'; give one word"),
        ("37", '37\n[held_high]\n"a b" = 4', "a pin's name is 'a b'"),
        ("37", "37\n[held_high]\nbusy = 4", "busy is under both pins and held_high"),
        ("37", "37\n[held_high]\nrst = 4", "rst is the name of a signal of the design's"),
        ("37", "37\n[held_high]\noutput = 4", "a port of the Verilog cannot be called output"),
        ("37", "37\n[held_high]\nboot_ = 4", "a port of the Verilog cannot be called boot_"),
        ("37", '37\n[held_high]\nio_standard = "LVCMOS25"', "io_standard is under [held_high]"),
        ("= 12", "= 12_000_000", "oscillator_mhz is 12000000; give a number from 0.001 to 1000"),
        ("[pins]", "pins", "Expected '='"),
        pytest.param("= 12", "= " + "9" * 5000, "Exceeds the limit", id="thousands of digits"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(old, new, message, tmp_path):
    with pytest.raises(InputError, match=re.escape(f"my board.toml: {message}")):
        Board.read(board_file(tmp_path, ICE40_BOARD.replace(old, new)))


@pytest.mark.parametrize(
    ("choices", "mhz", "baud"),
    [
        ({}, 75, 1_000_000),
        ({"bauds": FAST_BAUDS}, 75, 3_000_000),
        ({"bauds": FAST_BAUDS, "mhz": 100}, 100, 3_000_000),
        ({"bauds": FAST_BAUDS, "mhz": 40}, 39.772727, 3_000_000),
        ({"bauds": FAST_BAUDS, "mhz": 25}, 25, 1_000_000),
    ],
)
def test_the_clock_is_the_fastest_that_suits_the_baud_rate(choices, mhz, baud):
    target = Target.choose(board="ulx3s", **choices)
    assert (target.mhz, target.baud, target.pll is None) == (mhz, baud, mhz == 25)


def test_only_a_rate_that_was_not_given_is_lowered():
    slower = Target.choose(board="ulx3s", bauds=FAST_BAUDS).slowed(60.0)
    assert 51 < slower.mhz == slower.pll.mhz <= 57
    assert slower.baud == 3_000_000
    assert Target.choose(board="ulx3s", mhz=75).slowed(60.0) is None


def test_further_pins_keep_the_oscillators_clock(tmp_path):
    (pins := tmp_path / "more.lpf").write_text('LOCATE COMP "array_ready" SITE "B11";')
    target = Target.choose(board="ulx3s", pins=pins)
    assert (target.mhz, target.pll, target.slowed(10.0)) == (25, None, None)
    with pytest.raises(InputError, match="further pins must follow the ulx3s's oscillator of 25"):
        Target.choose(board="ulx3s", pins=pins, mhz=75)


LOCK_BENCH = f"""
module bench;
  reg clk = 0;
  always #1 clk = ~clk;
  {TOP} chip(.clk(clk), .uart_rx(1'b1));
  initial repeat (2) begin
    force chip.pll.locked = 0;
    #{4 * RESET_CLOCKS} $write(chip.rst);
    force chip.pll.locked = 1;
    #{RESET_CLOCKS} $write(chip.rst);
    #{2 * RESET_CLOCKS} $write(chip.rst);
  end
  initial #{15 * RESET_CLOCKS} $finish(0);
endmodule
"""


def test_the_reset_lasts_until_the_pll_has_been_locked_for_a_while(tmp_path):
    verilog = fpga_verilog(Scratchpad(), Target.choose(board="ulx3s"))
    (tmp_path / "bench.v").write_text(LOCK_BENCH + verilog)
    for command in (["iverilog", "-o", "bench", "bench.v"], ["vvp", "-n", "bench"]):
        assert run_tool(command, folder=tmp_path, log=tmp_path / "log", timeout=60) == 0
    assert (tmp_path / "log").read_text() == "110110"


def route(folder, core=Scratchpad, **choices):
    made = implement(core, Target.choose(**choices), ToolRunner(folder, 900), seed=0)
    return made, (folder / "nextpnr.log").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(("mhz", "passed"), [(None, "75.00"), (82, "81.95"), (25, "25.00")])
def test_nextpnr_derives_the_same_rate_from_the_ulx3ss_pll(mhz, passed, tmp_path):
    made, log = route(tmp_path, board="ulx3s", mhz=mhz)
    assert b"LFE5U-85F-6CABGA381" in (tmp_path / made.bitstream).read_bytes()[:64]
    assert log.count("constrained to Bel") == 6
    assert f"(PASS at {passed} MHz)" in log
    assert (f"Derived frequency constraint of {made.target.mhz:.1f} MHz" in log) == (mhz != 25)


@pytest.mark.slow
@pytest.mark.parametrize("clock_site", ["35", "20"])
def test_a_users_ice40_board_is_routed_with_its_pll(clock_site, tmp_path):
    board = board_file(tmp_path, ICE40_BOARD.replace("35", clock_site))
    made, log = route(tmp_path, board=board, link="bursts")
    assert "Derived frequency constraint of 24.0 MHz" in log
    assert made.timing.fmax_mhz > made.target.mhz == 24


@pytest.mark.slow
def test_only_a_near_miss_is_placed_again_and_the_fastest_placement_is_kept(tmp_path, monkeypatch):
    def weights(mhz):
        placements = {}

        class Recording(ToolRunner):
            def run(self, tool, arguments, **progress):
                super().run(tool, arguments, **progress)
                if "nextpnr" in tool:
                    (clock,) = self.read_json("report.json")["fmax"].values()
                    weight = arguments[arguments.index("--placer-heap-timingweight") + 1]
                    placements[weight] = clock["achieved"], self.log(tool).read_text()

        target = Target.choose(part="ecp5-25k", mhz=mhz)
        core = partial(Scratchpad, divider_bits=12)
        fmax = implement(core, target, Recording(tmp_path, 900), seed=0).timing.fmax_mhz
        best, log = max(placements.values())
        assert (fmax, (tmp_path / "nextpnr.log").read_text()) == (pytest.approx(best, 1e-3), log)
        return {weight: rate for weight, (rate, _) in placements.items()}

    far = weights(100)
    assert [*far] == [*weights(0.8 * far["10"])] == ["10"]
    for order in ((10, 40), (40, 10)):  # in one of which the faster is not the last
        monkeypatch.setattr("foveate_hdl.fpga.flow._TIMING_WEIGHTS", order)
        assert [*weights(1.05 * far["10"])] == [*map(str, order)]


@pytest.mark.slow
def test_a_design_that_misses_the_usual_rate_is_routed_again_for_one_that_it_meets(tmp_path):
    made, log = route(tmp_path, partial(Scratchpad, divider_bits=12), board="ulx3s")
    assert 0.7 * made.timing.fmax_mhz < made.target.mhz <= made.timing.fmax_mhz < 75
    assert f"Derived frequency constraint of {made.target.mhz:.1f} MHz" in log
