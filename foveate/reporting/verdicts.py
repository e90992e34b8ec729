"""The verdicts at the top of a report: what each check found, and the answer's value."""

from collections.abc import Iterator, Mapping
from typing import Any

from foveate.reporting.formatting import counted, plain
from foveate.reporting.page import Verdict

Record = Mapping[str, Any]

_MOST_NAMES = 20
_SIMULATORS = {"icarus": "Icarus", "verilator": "Verilator"}


def cross_checks(record: Record) -> Iterator[Verdict]:
    if record.get("agrees") is not None:
        errors = (
            f"The largest error is {record['max_error']:.2g} of full swing, "
            f"and the tolerance {record['tolerance']:g}."
        )
        if record["agrees"]:
            model = "the model" if record.get("chip") is None else "the model of its chip"
            yield Verdict("pass", f"The circuit agrees with {model}", errors)
        else:
            where = f"It first strays at {_place(record['disagreement'])}. "
            yield Verdict("fail", "The circuit disagrees with the model", where + errors)
    if "mismatches" in record:
        count, simulator = record["mismatches"], record["simulator"]
        found = f"Mismatches under {_SIMULATORS.get(simulator, simulator)}: {count:,}."
        if count:
            yield Verdict("fail", "The Verilog differs from its model", found)
        else:
            yield Verdict("pass", "The Verilog matches its model, bit for bit", found)


def _place(disagreement: Record) -> str:
    from foveate.verify.arrays import visit_check
    from foveate.verify.circuits import phase_check
    from foveate.verify.macro.result import AnnealDisagreement  # these load the simulator

    kinds = {"neuron": phase_check.Disagreement, "visit": visit_check.VisitDisagreement}
    kind = next((kinds[key] for key in kinds if key in disagreement), AnnealDisagreement)
    return str(kind(**disagreement))


def of_layout(record: Record) -> Iterator[Verdict]:
    if record["drc_errors"] is None:
        yield Verdict("note", "The layout is unchecked", "DRC and LVS did not run.")
        return
    if rules := [f"{count:,} of {rule}" for rule, count in record["violations"].items()]:
        yield Verdict("fail", f"DRC errors: {record['drc_errors']:,}", f"{'; '.join(rules)}.")
    else:
        yield Verdict("pass", "No DRC error", "By Magic, with the PDK's rules.")
    if record["lvs_matches"]:
        yield Verdict("pass", "The layout matches its netlist", "By Netgen's LVS.")
    else:
        yield Verdict("fail", "The layout differs from its netlist", "lvs.log has the differences.")


def of_board(record: Record) -> Verdict:
    if (count := record["mismatches"]) is None:
        return unchecked("No model of an analog array is exact.")
    runs = counted(len(record["values"]), "run")
    found = f"Mismatches in the last states and the counters of {runs}: {count:,}."
    if count:
        return Verdict("fail", "The board differs from its model", found)
    return Verdict("pass", "The board matches its model, bit for bit", found)


def answer(record: Record) -> Verdict:
    if broken := record.get("broken"):
        names = ", ".join(broken[:_MOST_NAMES]) + " and more" * (len(broken) > _MOST_NAMES)
        detail = f"One may still exist. The nearest state breaks {len(broken):,}: {names}."
        return Verdict("fail", "No feasible answer was found", detail)
    if not record["feasible"]:
        return Verdict("fail", "No feasible answer", "The run ended on no valid solution.")
    headline = f"Value {plain(record['value'], 10)}, {record['sense']}imising"
    return Verdict("note", headline, "The answer's exact score, which need not be the optimum.")


def of_hardware(record: Record) -> list[Verdict]:
    """Those of a circuit's run or a co-simulation."""
    if "value" not in record:
        return [unchecked("The deck was only written. foveate check runs it.")]
    return [*cross_checks(record), answer(record)]


def unchecked(reason: str) -> Verdict:
    return Verdict("note", "No cross-check", reason)
