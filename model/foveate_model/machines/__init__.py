"""The machines: their sizes, words and timing, and how a problem maps onto them."""
