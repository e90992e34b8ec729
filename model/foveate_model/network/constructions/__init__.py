"""The papers' ready-made clocked objectives, for descent and for attention."""
