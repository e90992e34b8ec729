"""The host's side of a machine: its registers, its bus port, and the software that uses them."""
