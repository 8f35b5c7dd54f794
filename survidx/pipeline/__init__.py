"""From sources to a published index, one module per stage."""
