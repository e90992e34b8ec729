"""Running a problem on an FPGA board, against the bit-exact model."""
