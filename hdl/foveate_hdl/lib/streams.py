"""Streams whose items have named fields, and the ways to join them."""

from collections.abc import Iterable
from typing import Any

from amaranth import Cat, Module, Value
from amaranth.lib import stream
from amaranth.lib.data import StructLayout

from foveate_hdl.lib.logic import one_hot_mux


def steady_stream(**fields: Any) -> Any:
    """The signature of a stream whose receiver takes an item on every clock."""
    return stream.Signature(StructLayout(fields), always_ready=True)


def stalling_stream(**fields: Any) -> Any:
    """The signature of a stream whose items wait until the receiver is `ready`."""
    return stream.Signature(StructLayout(fields))


def fields_of(source: Any) -> dict[str, Any]:
    return {name: source.payload[name] for name, _ in source.payload.shape()}


def fill(view: Any, **fields: Any) -> list[Any]:
    """The assignments to some fields of a structure."""
    return [Value.cast(view[name]).eq(value) for name, value in fields.items()]


def send(sink: Any, valid: Any, **fields: Any) -> list[Any]:
    """The assignments that offer an item. Fields that are not given are zero."""
    return [sink.valid.eq(valid), *fill(sink.payload, **fields)]


def connect_while(m: Module, condition: Any, source: Any, sink: Any) -> None:
    """Join two steady streams, and drop the items that come while the condition is false."""
    m.d.comb += [sink.valid.eq(source.valid & condition), sink.payload.eq(source.payload)]


def merge(m: Module, sources: Iterable[Any], sink: Any) -> None:
    """Join streams of which one at most is valid on any clock."""
    sources = list(sources)
    m.d.comb += [
        sink.valid.eq(Cat(x.valid for x in sources).any()),
        sink.payload.as_value().eq(one_hot_mux((x.valid, x.payload.as_value()) for x in sources)),
        *(x.ready.eq(sink.ready) for x in sources if not x.signature.always_ready),
    ]
