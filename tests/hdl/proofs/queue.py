"""The queue's head is the maximum, after any updates at any pace.

Any one label is followed. The head must be at least as good as its entry, and must be its entry
if it has that label.
"""

from amaranth import Cat, Signal

from tests.hdl.proofs.prover import Proof


def the_head_is_the_maximum(queue_class, *, size, value_bits):
    proof = Proof()
    m = proof.m
    queue = proof.examine(queue_class(size=size, value_bits=value_bits))
    proof.release(queue.valid, queue.present, queue.label, queue.value)
    label = proof.constant(len(queue.label), "followed_label")
    value = Signal(value_bits)
    is_present = Signal()
    defined = Signal(1 << len(label))

    with m.If(queue.valid):
        m.d.sync += defined.eq(defined | 1 << queue.label)
        with m.If(queue.label == label):
            m.d.sync += [value.eq(queue.value), is_present.eq(queue.present)]

    with m.If(defined.all() & ~queue.busy):
        is_as_good = Cat(~queue.head_label, queue.head_value) >= Cat(~label, value)
        with m.If(is_present):
            proof.claim("no entry beats the head", queue.head_present & is_as_good)
        with m.If(queue.head_present & (queue.head_label == label)):
            proof.claim("the head is an entry", is_present & (queue.head_value == value))
            proof.cover("the last label is the head", label.all())
        proof.cover("the queue is empty", ~queue.head_present)
    return proof
