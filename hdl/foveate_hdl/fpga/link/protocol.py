"""The bytes that carry bus accesses over a serial line. docs/fpga.md has the whole of each.

Every byte holds a seven-bit digit. There are two kinds of message, and neither can be taken for
the other. A *word* message is one access: a header, whose top bit is set, and then digits whose
top bits are clear. A *frame* is a burst of accesses and its CRC-32, in digits whose top bits are
all set but the last's. A reply repeats its command's tag, which tells it from a late reply to an
earlier command.
"""

LINKS = ("bursts", "words")
"""The kinds of bridge. One for bursts obeys word messages too."""

DEFAULT_TIMEOUT = 10.0
"""The seconds for which a host waits for a good reply."""

DIGIT_BITS = 7
TOP_BIT = 1 << DIGIT_BITS

TAG_BITS = 6
FLAG = 1 << TAG_BITS  # a write in a command's header, and a bus error in a reply's
ADDRESS_DIGITS = 4
WORD_DIGITS = 5
ADDRESS_BITS = ADDRESS_DIGITS * DIGIT_BITS

FRAME_TAG_BITS = 7
COUNT_BITS = 8
BUFFER_DIGITS = 512
"""The bridge holds one less than this, and drops a frame that has no room."""
