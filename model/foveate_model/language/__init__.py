"""The clocked calculus of Miranker and Mjolsness, Part II, §2: expressions, phases and clocks."""
