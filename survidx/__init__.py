"""Find where else, and when, a person appears in security-camera recordings."""
