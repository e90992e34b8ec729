"""LP and MPS files. HiGHS parses them, and solves nothing."""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from foveate_model.formats import lp_text, mps_text
from foveate_model.formats.mps_text import MpsSections
from foveate_model.formats.rows import plain_text
from foveate_model.formats.source import Source, naming
from foveate_model.problems.constrained.polynomials import Polynomials
from foveate_model.problems.constrained.program import IntegerProgram, whole_bounds
from foveate_model.problems.instance import ReadSummary, new_reading
from foveate_model.support.errors import InputError

_SIGNS = {
    "lp": re.compile(rb"^[ \t]*(?:subject to|such that|s\.t\.)\s*$", re.IGNORECASE | re.MULTILINE),
    "mps": re.compile(rb"^ROWS\s+N\s", re.MULTILINE),
}
_HEAD = 2**16
_UNNAMED_ROW = re.compile(r"(?:HiGHS_R\d+)?")
_HARMLESS = re.compile(r"coefficients are summed|inconsistent bounds|fixed format parser")


def program_format(file: Source) -> str | None:
    """By the suffix, or else by a line that only such a file has."""
    if file.suffix[1:] in _SIGNS:
        return file.suffix[1:]
    return next(
        (name for name, sign in _SIGNS.items() if sign.search(file.content, 0, _HEAD)), None
    )


def read_program(file: Source, format: str) -> tuple[IntegerProgram, ReadSummary]:
    text, reading = plain_text(file), new_reading(format)
    start = (lp_text if format == "lp" else mps_text).title_length(text)
    reading["lines_skipped"] = sum(bool(line.strip()) for line in text[:start].splitlines())
    body = "\n" * text.count("\n", 0, start) + text[start:]  # so that lines keep their numbers
    if format == "lp":
        program, reading["offset"] = _read_lp(file.path, body)
    else:
        sections = MpsSections.of(file.path, body)
        is_maximised, model = sections.is_maximised(text), _parsed(file.path, body, "mps")
        program, reading["offset"] = _program(file.path, model, is_maximised), model.lp_.offset_
        reading["warnings"] += [f"{file.path}: {x}" for x in _mps_warnings(sections, program)]
    return program, reading


def _read_lp(path: Path, text: str) -> tuple[IntegerProgram, float]:
    """The program, and its objective's constant."""
    with naming(path):
        text = lp_text.for_highs(text)
    lp = (model := _parsed(path, text, "lp")).lp_
    lp.col_names_, lp.row_names_ = (
        [*map(lp_text.as_written, names)] for names in (lp.col_names_, lp.row_names_)
    )
    binaries = lp_text.binaries(text, set(lp.col_names_))
    is_binary = [name in binaries for name in lp.col_names_]
    lp.col_lower_ = np.where(is_binary, np.maximum(lp.col_lower_, 0), lp.col_lower_)
    lp.col_upper_ = np.where(is_binary, np.minimum(lp.col_upper_, 1), lp.col_upper_)
    return _program(path, model, lp.sense_.name == "kMaximize"), lp.offset_


def _mps_warnings(sections: MpsSections, program: IntegerProgram) -> Iterator[str]:
    bounded = sections.bounded
    if others := [name for name in program.names if name not in bounded]:
        yield f"an integer with no bounds, such as {others[0]!r:.60}, is 0 or 1"
    if len(free := sections.free_rows) > 1:
        yield f"the objective is {free[0]!r:.60}, and any later row of kind N plays no part"


def _program(path: Path, model: Any, is_maximised: bool) -> IntegerProgram:
    lp, polynomials, names = model.lp_, _polynomials(model), tuple(model.lp_.col_names_)
    kinds = [kind.name for kind in lp.integrality_] or ["kContinuous"] * len(names)
    # A variable that is fixed at a whole number is one. PuLP adds such a "__dummy".
    is_whole = [
        kind == "kInteger" or (kind == "kContinuous" and low == high and low.is_integer())
        for kind, low, high in zip(kinds, lp.col_lower_, lp.col_upper_, strict=True)
    ]
    row_names = tuple(
        f"row {k + 1}" if _UNNAMED_ROW.fullmatch(name) else name
        for k, name in enumerate(lp.row_names_ or [""] * lp.num_row_)
    )
    with naming(path):
        if any("\N{REPLACEMENT CHARACTER}" in name for name in names + row_names):
            raise InputError("a name in it is not UTF-8 text: save the file in UTF-8")
        lowest, highest = whole_bounds(names, is_whole, lp.col_lower_, lp.col_upper_)
        return IntegerProgram(
            names=names,
            lowest=lowest,
            highest=highest,
            strides=np.ones_like(lowest),
            coefficients=polynomials.coefficients,
            monomials=polynomials.monomials,
            row_names=row_names,
            lower=np.array(lp.row_lower_),
            upper=np.array(lp.row_upper_),
            maximize=is_maximised,
        )


def _parsed(path: Path, text: str, format: str) -> Any:
    """HiGHS only warns where it drops a part of the model, so a warning is an error here."""
    import highspy  # loads slowly

    reader, complaints = highspy.Highs(), []

    def listen(event: Any) -> None:
        if event.message.startswith(("WARNING", "ERROR")) and not _HARMLESS.search(event.message):
            complaints.append(lp_text.as_written(event.message))

    options = {"log_to_console": False, "small_matrix_value": 1e-12, "large_matrix_value": 1e16}
    for name, value in options.items():
        reader.setOptionValue(name, value)
    reader.cbLogging.subscribe(listen)
    with TemporaryDirectory() as folder:
        (copy := Path(folder) / f"model.{format}").write_text(text, encoding="utf-8")
        status = reader.readModel(str(copy))
    if complaints or status == highspy.HighsStatus.kError:
        complaint = (
            complaints[0].replace(str(copy), "the file") if complaints else ": it is not valid"
        )
        line = re.search(r"--> the file(:\d+)", complaint)
        fault = " ".join(complaint.partition(":")[2].strip().split("\n")[0].split())
        remedy = re.search(r"= help: (.*)", complaint)
        where = f"{path}{line[1] if line else ''}"
        raise InputError(f"{where}: {fault:.200}: {remedy[1] if remedy else 'correct the file'}")
    return reader.getModel()


def _polynomials(model: Any) -> Polynomials:
    """The objective, and then the rows. The Hessian's lower triangle gives ½xᵀHx."""
    lp, hessian, size = model.lp_, model.hessian_, model.lp_.num_col_
    matrix = lp.a_matrix_
    rows = csc_array((matrix.value_, matrix.index_, matrix.start_), (lp.num_row_, size), float)
    constants = np.append(lp.offset_, np.zeros(lp.num_row_))
    linear = Polynomials.affine(
        vstack([csr_array(np.reshape(lp.col_cost_, (1, size))), rows]), constants
    )
    columns = np.repeat(np.arange(hessian.dim_), np.diff(hessian.start_[: hessian.dim_ + 1]))
    pairs = zip(hessian.index_, columns.tolist(), hessian.value_, strict=True)
    squares = [((i, j), value / 2 if i == j else value) for i, j, value in pairs]
    return linear.plus(Polynomials.of_terms([squares, *[()] * lp.num_row_], size))
