"""The full machine's control, as the deck, the sequencer and its model all describe it."""
