"""The serial link between a host and a machine on an FPGA: its protocol and both its ends."""
