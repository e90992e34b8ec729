"""A crossbar loses no neuron in a swap.

Any one neuron is followed through any sequence of rounds. If it wins it has one cell: the same as
before if it had one, and otherwise one that is announced for loading. A cell holds one neuron, so
no two winners share one.
"""

from amaranth import Cat, Signal

from tests.hdl.proofs.prover import ENUMERATION, Proof

CLOCKS_BEFORE_SEATING = 3


def a_crossbar_loses_no_neuron(allocator_class, *, cells, winners_a_round, label_bits):
    proof = Proof(engine=ENUMERATION, clocks=20 * cells)
    m = proof.m
    allocator = proof.examine(allocator_class(cells=cells, label_bits=label_bits), free=False)
    placement, taken = allocator.placement, allocator.taken
    wins, winner = allocator.winners.valid, allocator.winners.payload.neuron
    proof.release(winner, allocator.pause)
    neuron = proof.constant(label_bits, "followed_neuron")
    holding = placement.occupied & Cat(resident == neuron for resident in placement.residents)
    held_before = Signal(cells)
    announced = Signal(cells)
    winners = Signal(1 << label_bits)
    is_complete = sum(winners) == winners_a_round
    recent_wins = Signal(CLOCKS_BEFORE_SEATING - 1)
    m.d.sync += recent_wins.eq(Cat(wins, recent_wins))

    with m.If(taken.valid):
        proof.claim("no cell is taken twice", ~announced.bit_select(taken.payload.cell, 1))
        m.d.sync += announced.eq(announced | 1 << taken.payload.cell)

    with m.FSM():
        with m.State("between rounds"):
            with m.If(proof.free()):
                m.d.comb += allocator.forget.eq(1)
                m.d.sync += held_before.eq(0)
            with m.Else():
                m.d.sync += [winners.eq(0), announced.eq(0)]
                m.next = "win"
        with m.State("win"):
            with m.If(~is_complete & ~winners.bit_select(winner, 1) & proof.free()):
                m.d.comb += wins.eq(1)
                m.d.sync += winners.eq(winners | 1 << winner)
            with m.If(is_complete & ~recent_wins.any() & proof.free()):
                m.d.comb += allocator.allocate.eq(1)
                m.next = "allocate"
        with m.State("allocate"), m.If(~allocator.busy):
            proof.claim("the cells taken are marked new", placement.is_new == announced)
            with m.If(~winners.bit_select(neuron, 1)):
                proof.claim("a loser has no cell", holding == 0)
                proof.cover("a resident loses", held_before.any())
            with m.Elif(held_before.any()):
                is_undisturbed = (holding == held_before) & (holding & announced == 0)
                proof.claim("a resident that wins keeps its cell", is_undisturbed)
                proof.cover("a resident stays beside a newcomer", announced.any())
            with m.Else():
                has_one = (holding & announced).any() & (holding & (holding - 1) == 0)
                proof.claim("a newcomer gets a cell of its own", has_one)
            m.d.sync += held_before.eq(holding)
            m.next = "between rounds"
    return proof
