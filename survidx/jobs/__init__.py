"""One module per thing a user does. The command line and the page call nothing else."""
