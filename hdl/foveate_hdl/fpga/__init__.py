"""A machine on an FPGA: a serial bridge around it, and the tools that route it to a bitstream."""
