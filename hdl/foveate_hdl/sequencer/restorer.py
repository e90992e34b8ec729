"""The logic that reads a kWTA round's neurons through an ADC, and keeps exactly k winners."""

from amaranth import Module, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.lib.component import Component
from foveate_hdl.lib.kwta import KWinners
from foveate_model.machines.sequencing.restoration import Restoration
from foveate_model.machines.words import index_bits


class Restorer(Component):
    """One kWTA for all rounds. Among n neurons it takes n codes, then min(K, n) clocks.

    K is the greatest k of any round.

    Ports
    -----
    restart : In(1)
        Go back to the winners that a run starts with.
    begin : In(len(rounds))
        Bit i begins round i.
    ends : Out(1)
        This is the round's last clock, after which `winners` is complete.
    adc_valid, adc_ready, adc_code, adc_channel : stream in
        `adc_ready` asks for the code of `adc_channel`. Both are registers.
    winners : Out(channels)
        One bit a channel. A round rewrites only its own.
    """

    restart: Signal
    begin: Signal
    ends: Signal
    adc_valid: Signal
    adc_ready: Signal
    adc_code: Signal
    adc_channel: Signal
    winners: Signal

    def __init__(self, *, restoration: Restoration, score_bits: int) -> None:
        self._restoration = restoration
        super().__init__(
            {
                "restart": In(1),
                "begin": In(len(restoration.kwta_rounds)),
                "ends": Out(1),
                "adc_valid": In(1),
                "adc_ready": Out(1),
                "adc_code": In(score_bits),
                "adc_channel": Out(index_bits(restoration.width)),
                "winners": Out(restoration.width, init=restoration.first_winners),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        most, channel = self._restoration.most_winners, self.adc_channel
        m.submodules.kwta = kwta = KWinners(
            k=most, score_bits=len(self.adc_code), label_bits=len(channel)
        )
        last_channel = Signal(len(channel))
        places_left = Signal(range(most + 1))
        m.d.comb += [
            kwta.score_valid.eq(self.adc_valid & self.adc_ready),
            kwta.score_value.eq(self.adc_code),
            kwta.score_label.eq(channel),
            kwta.score_last.eq(channel == last_channel),
            kwta.winner_ready.eq(1),
            self.ends.eq(kwta.winner_valid & kwta.winner_last),
        ]

        with m.If(self.restart):
            m.d.sync += self.winners.eq(self.winners.init)
        for number, kwta_round in enumerate(self._restoration.kwta_rounds.values()):
            with m.If(self.begin[number]):
                m.d.sync += [
                    self.adc_ready.eq(1),
                    channel.eq(kwta_round.channels[0]),
                    last_channel.eq(kwta_round.channels[-1]),
                    places_left.eq(kwta_round.k),
                    self.winners[kwta_round.channels.start : kwta_round.channels.stop].eq(0),
                ]
        with m.If(kwta.score_valid):
            with m.If(kwta.score_last):
                m.d.sync += self.adc_ready.eq(0)
            with m.Else():
                m.d.sync += channel.eq(channel + 1)
        with m.If(kwta.winner_valid & places_left.any()):
            m.d.sync += self.winners.eq(self.winners | (1 << kwta.winner_label))
            m.d.sync += places_left.eq(places_left - 1)
        return m
