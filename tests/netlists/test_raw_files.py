import subprocess

import pytest

from foveate_spice.simulator.raw import read_raw

DECK = """RC
V1 a 0 1 ac 1
R1 a b 1000
C1 b 0 1e-6 ic=0
.op
.ac dec 2 1 100
.tran 1e-6 1e-3 uic
.end
"""


@pytest.fixture
def raw(tmp_path):
    (tmp_path / "rc.cir").write_text(DECK)
    subprocess.run(
        ["ngspice", "-b", "-n", "-r", "rc.raw", "rc.cir"], cwd=tmp_path, check=True, timeout=60
    )
    return tmp_path / "rc.raw"


def test_the_transient_is_found_among_other_analyses(raw):
    waveforms = read_raw(raw)
    assert waveforms.times[-1] == pytest.approx(1e-3)
    assert waveforms.volts(["b", "a"])[-1] == pytest.approx([0.63212, 1], abs=1e-4)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9])
def test_a_cut_file_gives_no_waveforms(raw, share):
    raw.write_bytes(raw.read_bytes()[: int(share * raw.stat().st_size)])
    assert read_raw(raw) is None
