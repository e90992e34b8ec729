"""What the torus and the crossbar share: the visit loop, and the passes over their memory."""
