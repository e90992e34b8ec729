"""The netlist's boundary: what stands between each of the fabric's pins and the array's ports."""

from collections.abc import Iterator

from foveate_model.machines.array_port import array_port, bias_slot
from foveate_spice.generators.arrays import wiring
from foveate_spice.generators.arrays.design import ArrayDesign

COLUMNS = ("pin", "bits", "driver", "meaning", "through", "ports", "count", "volts")


def pin_table(design: ArrayDesign) -> Iterator[tuple[str | int, ...]]:
    """A row of `COLUMNS` for each pin. A handshake or an address ends at a converter."""
    groups, state = design.ports, f"{design.state_scale:g}"
    converters = {
        wiring.GAIN: ("DAC", f"gain/{design.gain_scale:g}"),
        wiring.NOISE: ("a noise source for each cell", f"-deviation*sample/{state}"),
        wiring.SETTING: (
            "a DAC for each cell and slot",
            f"the weight; in slot {bias_slot(design.build)}, bias/{state}",
        ),
        wiring.DAC: ("DAC", f"-u/{state}"),
        wiring.ADC_U: ("ADC", f"u/{state}"),
        wiring.ADC_V: ("ADC", f"v/{design.output_scale:g}"),
    }
    for pin in array_port(design.build):
        head = pin.name, pin.width, "array" if pin.from_array else "fabric", pin.meaning
        if ports := groups.get(pin.name):
            through, volts = converters.get(pin.name, ("wire", "0 or 1"))
            span = " to ".join(dict.fromkeys([ports[0], ports[-1]]))
            yield *head, through, span, len(ports), volts
        else:
            yield *head, "ends at the converters", "", 0, ""
