"""What a pass over batches needs: a place for its arithmetic, checked rows, and a class index."""
