"""Learning with equivalence constraints, on any array."""
