"""A table of totals loses no addition, however closely they follow one another.

Any one address is followed. Once it has restarted, each sum must be its last one plus the amount.
"""

from amaranth import Mux, Signal

from foveate_hdl.lib.pipeline import Pipeline
from tests.hdl.proofs.prover import Proof

_DEPTH = 2


def no_addition_is_lost(accumulators_class, *, bits, spacing):
    proof = Proof(clocks=12)
    m = proof.m
    table = proof.examine(accumulators_class(depth=_DEPTH, shape=bits, spacing=spacing), free=False)
    additions, addition = table.additions, table.additions.payload
    proof.release(additions.valid, addition.as_value())
    is_followed = additions.valid & (addition.address == proof.constant(1, "followed_address"))
    wait = Signal(range(spacing + 1))
    m.d.sync += wait.eq(Mux(is_followed, spacing - 1, wait - wait.any()))
    proof.assume(~is_followed | (wait == 0))

    p = Pipeline(is_followed, amount=addition.amount, restarts=addition.restarts)
    m.submodules.followed = p
    p.delay(table.latency(_DEPTH, spacing))
    last_sum, is_defined = Signal(bits), Signal()
    expected = (Mux(p.restarts, 0, last_sum) + p.amount)[:bits]
    with m.If(p.valid & (is_defined | p.restarts)):
        m.d.sync += [last_sum.eq(table.sum), is_defined.eq(1)]
        proof.claim("a sum has every addition", table.sum == expected)
        proof.cover("an amount is added to a sum", ~p.restarts & last_sum.any() & p.amount.any())
    return proof
