"""The network: as a batch, in finitely or infinitely many dimensions, or as one torch module."""
