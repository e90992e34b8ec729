"""Read a problem from a file of any format."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from foveate_model.errors import InputError
from foveate_model.formats import coo, edge_lists, matrix_market, qbsolv
from foveate_model.formats.entries import ising_of
from foveate_model.formats.images import read_grey
from foveate_model.formats.names import FORMATS, IMAGE_MODELS
from foveate_model.formats.points import read_points
from foveate_model.formats.qaplib import read_qaplib
from foveate_model.formats.recognition import declared_formats, infer_format, is_image
from foveate_model.formats.rows import Rows
from foveate_model.formats.source import Source
from foveate_model.formats.tsplib import read_tsplib
from foveate_model.instance import Instance
from foveate_model.problems.ising import Ising
from foveate_model.problems.membrane import Membrane
from foveate_model.problems.qubo import Qubo
from foveate_model.problems.segmentation import TwoLabel


@dataclass(frozen=True)
class ReadOptions:
    """What a file does not say for itself. An option that cannot apply to the file is an error."""

    format: str | None = None
    maximize: bool = False
    means: tuple[float, float] | None = None
    smoothness: float | None = None
    image_model: str | None = None
    line_cost: float | None = None

    def __post_init__(self) -> None:
        for flag, value, known in (
            ("--format", self.format, FORMATS),
            ("--image-model", self.image_model, IMAGE_MODELS),
        ):
            if value is not None and value not in known:
                raise InputError(f"{flag} {value!r} is unknown: use one of {', '.join(known)}")


def read_instance(source: str | Path, options: ReadOptions = ReadOptions()) -> Instance:
    """Read `FILE`, or problem k of `FILE#k`. Whatever is wrong with it raises `InputError`."""
    file = Source.load(source)
    if options.format == "image" or (options.format is None and is_image(file)):
        _refuse_pick(file)
        return _read_image(file, options)
    rows = Rows.of(file)
    name = _text_format(rows, file.suffix, options.format)
    _refuse_options(file, options, "images", "means", "smoothness", "image_model", "line_cost")
    if name == "orlib":
        return edge_lists.read_orlib(rows, file.pick)
    _refuse_pick(file)
    if name not in ("qubo", "ising", "biqmac"):
        _refuse_options(file, options, f"QUBO and Ising problems, not to {name}", "maximize")
    banner = matrix_market.banner_line(rows)
    if banner is None:
        instance = _READERS[name](rows)
    else:
        instance = matrix_market.read_matrix_market(rows, banner, options.format)
    if isinstance(instance, Qubo | Ising):
        return replace(instance, maximize=options.maximize)
    return instance


def _text_format(rows: Rows, suffix: str, named: str | None) -> str:
    declared = declared_formats(rows)
    if named is None:
        return declared[0] if declared else infer_format(rows, suffix)
    if declared and named not in declared:
        raise rows.error(
            None, f"its header rules out --format {named}: name {' or '.join(declared)}"
        )
    return named


def _read_image(file: Source, options: ReadOptions) -> Instance:
    _refuse_options(file, options, "QUBO and Ising problems, not to images", "maximize")
    if options.image_model == "membrane":
        _refuse_options(file, options, "--image-model two-label", "means")
        return Membrane.from_image(read_grey(file), options.smoothness, options.line_cost)
    _refuse_options(file, options, "--image-model membrane", "line_cost")
    return TwoLabel.from_image(read_grey(file), options.means, options.smoothness)


def _read_qubo(rows: Rows) -> Qubo:
    if (start := qbsolv.program_row(rows)) is not None:
        return qbsolv.read_qbsolv(rows[start:])
    if edge_lists.has_header(body := rows.body):
        raise body.error(
            0,
            f"under the header {body.shown(0)} a pair could count once or twice: "
            "name --format biqmac for twice, or use the .qubo format for once",
        )
    return Qubo.from_matrix(coo.read_terms(rows).matrix())


def _read_ising(rows: Rows) -> Ising:
    body = rows.body
    if coo.declared_format(rows) is None and (body.width(0) == 2 or edge_lists.has_header(body)):
        return edge_lists.read_ising(rows)
    return ising_of(coo.read_terms(rows).mirrored())


_READERS: dict[str, Callable[[Rows], Instance]] = {
    "maxcut": edge_lists.read_maxcut,
    "ising": _read_ising,
    "qubo": _read_qubo,
    "edges": edge_lists.read_bare_edges,
    "biqmac": edge_lists.read_biqmac,
    "tsplib": read_tsplib,
    "points": read_points,
    "qaplib": read_qaplib,
    "matching": edge_lists.read_matching,
}


def _refuse_options(file: Source, options: ReadOptions, purpose: str, *fields: str) -> None:
    for field in fields:
        if not np.array_equal(getattr(options, field), getattr(ReadOptions, field)):
            flag = "--" + field.replace("_", "-")
            raise InputError(f"{file.path}: {flag} applies only to {purpose}: leave it out")


def _refuse_pick(file: Source) -> None:
    if file.pick is not None:
        raise InputError(
            f"{file.path}: #{file.pick} picks a problem only from an OR-Library file: leave it out"
        )
