"""What is particular to the crossbar: a sparse matrix in memory, and a priority queue."""
