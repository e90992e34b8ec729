"""The crossbar's own logic: a sparse matrix in memory, and a priority queue."""
