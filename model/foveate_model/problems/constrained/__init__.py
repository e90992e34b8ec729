"""Problems with clauses and constraints, each of which gets a multiplier neuron."""
