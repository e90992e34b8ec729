"""The sparse machine: lanes that add up links, and units that update neurons."""
