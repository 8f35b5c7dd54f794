"""One module per thing a user does. The command line and the page are thin layers over these."""
