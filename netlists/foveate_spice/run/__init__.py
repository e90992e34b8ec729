"""Running decks in ngspice, and measuring their waveforms."""
