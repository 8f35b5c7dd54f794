"""Motion, tracking and appearance. Arrays in, arrays out."""
