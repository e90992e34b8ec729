"""The port between the fabric and an array, analog or digital."""

from amaranth import Signal, signed

from foveate_model.machines.array_port import clear_slot
from foveate_model.machines.build import Build
from foveate_model.machines.words import index_bits

SAMPLE_LATENCY = 2


class ArrayPort:
    """The signals between a fabric and its array. The fabric moves on the clocks of `advance`.

    `load` gives a cell its state, and `set` one of its links or its bias. Both come at any rate,
    and the array raises `pause` well before it would drop one. `run` lets it relax for the `dwell`,
    pulsing `stepped` once for each step. `convert` makes its results ready to read: those of
    `sample_cell` then come `SAMPLE_LATENCY` clocks later. It is `busy` until all that is done.

    `load_u` and `seed_word` stay for a clock after their strobes.

    The `switches` go by the names of their pins. For an array that steps its cells by colour,
    `parities` says which places along each side hold odd neurons.
    """

    def __init__(self, build: Build) -> None:
        words, cell_bits = build.machine.words, index_bits(build.cells)
        self.advance = Signal(init=1)
        self.gain = Signal(words.state_bits - 1)
        self.noise = Signal(build.numbers.noise.bits - 1)
        self.dwell = Signal(range(build.longest_dwell + 1))
        self.switches = {
            pin.name: Signal(pin.width, name=pin.name) for pin in build.machine.switch_pins
        }
        self.parities = [Signal(side) for side in build.machine.shape]

        self.load = Signal()
        self.load_cell = Signal(cell_bits)
        self.load_u = Signal(signed(words.state_bits))
        self.set = Signal()
        self.set_cell = Signal(cell_bits)
        self.set_slot = Signal(index_bits(clear_slot(build) + 1))
        self.set_code = Signal(signed(max(words.state_bits, words.weight_bits)))
        self.seed = Signal()
        self.seed_cell = Signal(cell_bits)
        self.seed_word = Signal(32)
        self.pause = Signal()

        self.run = Signal()
        self.convert = Signal()
        self.stepped = Signal()
        self.busy = Signal()
        self.sample_cell = Signal(cell_bits)
        self.sample_u = Signal(signed(words.state_bits), reset_less=True)
        self.sample_v = Signal(signed(words.output_bits), reset_less=True)
