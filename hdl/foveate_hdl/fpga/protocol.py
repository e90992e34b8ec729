"""The bytes that carry a bus access over a serial line.

A message is a header and then numbers, in seven-bit digits with the most significant first. Only
a header has its top bit set, so each end finds the start of a message whatever came before.

    command   1 W t t t t t t   word address (4 digits)   if W, the word to write (5 digits)
    reply     1 E t t t t t t   after a read with no error E, the word (5 digits)

A reply repeats its command's tag t, which tells it from a late reply to an earlier command.
"""

DIGIT_BITS = 7
TAG_BITS = 6
HEADER = 1 << DIGIT_BITS
FLAG = 1 << TAG_BITS  # W in a command, E in a reply

ADDRESS_DIGITS = 4
WORD_DIGITS = 5
ADDRESS_BITS = ADDRESS_DIGITS * DIGIT_BITS
