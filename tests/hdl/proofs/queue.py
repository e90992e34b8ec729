"""The queue's head is the maximum, after any updates at any pace.

Any one label is followed. The head must be at least as good as its entry, and must be its entry
if it has that label.
"""

from amaranth import Cat, Signal

from tests.hdl.proofs.prover import Proof


def the_head_is_the_maximum(queue_class, *, size, value_bits):
    proof = Proof()
    m = proof.m
    queue = proof.examine(queue_class(size=size, value_bits=value_bits), free=False)
    update, head = queue.updates.payload, queue.head
    proof.release(queue.updates.valid, update.as_value())
    label = proof.constant(len(update.label), "followed_label")
    value = Signal(value_bits)
    is_present = Signal()
    defined = Signal(1 << len(label))

    with m.If(queue.updates.valid):
        m.d.sync += defined.eq(defined | 1 << update.label)
        with m.If(update.label == label):
            m.d.sync += [value.eq(update.value), is_present.eq(update.is_present)]

    with m.If(defined.all() & ~queue.busy):
        is_as_good = Cat(~head.label, head.value) >= Cat(~label, value)
        with m.If(is_present):
            proof.claim("no entry beats the head", head.is_present & is_as_good)
        with m.If(head.is_present & (head.label == label)):
            proof.claim("the head is an entry", is_present & (head.value == value))
            proof.cover("the last label is the head", label.all())
        proof.cover("the queue is empty", ~head.is_present)
    return proof
