"""The network: as a batch in infinitely many dimensions, or as one torch module on patches."""
