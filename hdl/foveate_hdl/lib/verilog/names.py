"""Verilog's identifiers."""

import re
from collections import Counter

from foveate_model.support.errors import InputError

_KEYWORDS = """
accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before
begin bind bins binsof bit bool break buf bufif0 bufif1 byte case casex casez cell chandle checker
class clocking cmos config const constraint context continue cover covergroup coverpoint cross
deassign default defparam design disable dist do edge else end endcase endchecker endclass
endclocking endconfig endfunction endgenerate endgroup endinterface endmodule endpackage
endprimitive endprogram endproperty endsequence endspecify endtable endtask enum event eventually
expect export extends extern final first_match for force foreach forever fork forkjoin function
generate genvar global highz0 highz1 if iff ifnone ignore_bins illegal_bins implements implies
import incdir include initial inout input inside instance int integer interconnect interface
intersect join join_any join_none large let liblist library local localparam logic longint
macromodule mailbox matches medium modport module nand negedge nettype new nexttime nmos nor
noshowcancelled not notif0 notif1 null or output package packed parameter pmos posedge primitive
priority process program property protected pull0 pull1 pulldown pullup pulsestyle_ondetect
pulsestyle_onevent pure rand randc randcase randsequence rcmos real realtime ref reg reject_on
release repeat restrict return rnmos rpmos rtran rtranif0 rtranif1 s_always s_eventually s_nexttime
s_until s_until_with scalared semaphore sequence shortint shortreal showcancelled signed small soft
solve specify specparam static std string strong strong0 strong1 struct super supply0 supply1
sync_accept_on sync_reject_on table tagged task this throughout time timeprecision timeunit tran
tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union unique unique0 unsigned until
until_with untyped use uwire var vectored virtual void wait wait_order wand weak weak0 weak1 while
wildcard wire with within wone wor wreal xnor xor
"""
KEYWORDS = frozenset(_KEYWORDS.split())
"""SystemVerilog's, which include Verilog's, and the few more that Icarus and Verilator reserve."""

LONGEST_TOP = 64


def require_module_name(name: object) -> str:
    """A user's name for a top module, which also begins the names of files and of C macros."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        rule = "give a letter, and then only letters, digits and _"
    elif len(name) > LONGEST_TOP:
        rule = f"give {LONGEST_TOP} characters at most"
    elif name in KEYWORDS:
        rule = "that is a reserved word in Verilog or SystemVerilog, so give another"
    else:
        return name
    raise InputError(f"the top module's name is {name!r:.60}; {rule}")


def plain(name: str) -> str:
    """One of Amaranth's names, without the number that it adds to keep them apart."""
    name = "_".join(re.findall(r"[A-Za-z0-9]+", re.sub(r"\$\d+", "", name)))
    if not name[:1].isalpha():
        return f"n{name}"
    return f"{name}_" if name in KEYWORDS else name


class Namespace:
    """Gives out plain names, each once."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._repeats: Counter[str] = Counter()

    def claim(self, wanted: str) -> str:
        name = stem = plain(wanted)
        while name in self._taken:
            self._repeats[stem] += 1
            name = f"{stem.rstrip('_')}_{self._repeats[stem] + 1}"
        self._taken.add(name)
        return name
