"""The papers' constructions, each a few lines of the language."""
