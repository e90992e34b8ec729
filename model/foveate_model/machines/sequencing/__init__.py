"""What the deck, the sequencer and its model agree on, for the full machine."""
