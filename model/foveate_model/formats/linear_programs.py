"""LP and MPS files. HiGHS parses them, and solves nothing."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from foveate_model.formats.rows import plain_text
from foveate_model.formats.source import Source, naming
from foveate_model.problems.constrained.polynomials import Polynomials
from foveate_model.problems.constrained.program import IntegerProgram, whole_bounds
from foveate_model.problems.instance import ReadSummary, new_reading
from foveate_model.support.errors import InputError
from foveate_model.support.types import Bools

_STARTS = {
    "lp": re.compile(r"^[ \t]*(?:max|min)(?:imi[sz]e|imum)?(?=\s|$)", re.IGNORECASE | re.MULTILINE),
    "mps": re.compile(r"^(?:NAME|OBJSENSE|ROWS)(?=\s|$)", re.IGNORECASE | re.MULTILINE),
}
_SIGNS = {
    "lp": re.compile(rb"^[ \t]*(?:subject to|such that|s\.t\.)\s*$", re.IGNORECASE | re.MULTILINE),
    "mps": re.compile(rb"^ROWS\s+N\s", re.MULTILINE),
}
_HEAD = 2**16
_BINARIES = re.compile(
    r"^\s*bin(?:ary|aries)?\s(.*?)^\s*(?:gen|int|bound|semi|sos|end)(?:erals?|egers?|s)?\s*$",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_STATED_MAXIMUM = re.compile(
    r"^\*\s*SENSE\s*:\s*Max", re.IGNORECASE | re.MULTILINE
)  # as PuLP has it
_BOUNDS = re.compile(r"^BOUNDS\b", re.IGNORECASE | re.MULTILINE)
_END_OF_MPS = re.compile(r"^\s*ENDATA\b", re.IGNORECASE | re.MULTILINE)
_HARMLESS = re.compile(r"coefficients are summed|inconsistent bounds|fixed format parser")


def program_format(file: Source) -> str | None:
    """By the suffix, or else by a line that only such a file has."""
    if file.suffix[1:] in _STARTS:
        return file.suffix[1:]
    return next(
        (name for name, sign in _SIGNS.items() if sign.search(file.content, 0, _HEAD)), None
    )


def read_program(file: Source, format: str) -> tuple[IntegerProgram, ReadSummary]:
    text, reading = plain_text(file), new_reading(format)
    body, reading["lines_skipped"] = _without_titles(text, format)
    if format == "mps" and not _END_OF_MPS.search(body):
        raise InputError(f"{file.path}: it has no line ENDATA, so it may be cut short: complete it")
    model = _parsed(file.path, body, format)
    lp, whole, names = model.lp_, _polynomials(model), tuple(model.lp_.col_names_)
    is_whole = [kind.name == "kInteger" for kind in lp.integrality_] or [False] * len(names)
    lowest, highest = np.array(lp.col_lower_), np.array(lp.col_upper_)
    if format == "lp":  # HiGHS lets wider bounds overrule the section "Binary"
        is_binary = _are_listed(names, " ".join(_BINARIES.findall(body)))
        lowest[is_binary], highest[is_binary] = (
            lowest[is_binary].clip(0),
            highest[is_binary].clip(max=1),
        )
    elif not (is_bounded := _are_listed(names, "".join(_BOUNDS.split(body)[1:]))).all():
        warning = (
            f"an integer with no bounds, such as {names[is_bounded.argmin()]!r:.60}, is 0 or 1"
        )
        reading["warnings"].append(f"{file.path}: {warning}")
    row_names = [x or f"row {k + 1}" for k, x in enumerate(lp.row_names_ or [""] * lp.num_row_)]
    reading["offset"] = lp.offset_
    with naming(file.path):
        lowest, highest = whole_bounds(names, is_whole, lowest, highest)
        program = IntegerProgram(
            names=names,
            lowest=lowest,
            highest=highest,
            strides=np.ones_like(lowest),
            coefficients=whole.coefficients,
            monomials=whole.monomials,
            row_names=tuple(row_names),
            lower=np.array(lp.row_lower_),
            upper=np.array(lp.row_upper_),
            maximize=lp.sense_.name == "kMaximize" or bool(_STATED_MAXIMUM.search(text)),
        )
    return program, reading


def _without_titles(text: str, format: str) -> tuple[str, int]:
    """With blank lines in their place, and how many there were. A comparison is no title."""
    start = found.start() if (found := _STARTS[format].search(text)) else 0
    above = text[:start].splitlines()
    if any(re.match(r"[^\\*#]*[<>]=", line) for line in above):
        return text, 0
    return "\n" * text.count("\n", 0, start) + text[start:], sum(bool(x.strip()) for x in above)


def _are_listed(names: tuple[str, ...], section: str) -> Bools:
    words = set(section.split())
    return np.array([name in words for name in names], np.bool_)


def _parsed(path: Path, text: str, format: str) -> Any:
    """HiGHS only warns where it drops a part of the model, so a warning is an error here."""
    import highspy  # loads slowly

    reader, complaints = highspy.Highs(), []

    def listen(event: Any) -> None:
        if event.message.startswith(("WARNING", "ERROR")) and not _HARMLESS.search(event.message):
            complaints.append(event.message)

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
