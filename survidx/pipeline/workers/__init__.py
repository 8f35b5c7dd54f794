"""Where work runs: in child processes, here or on other machines."""
