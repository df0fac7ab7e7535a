"""Reading the layers of torch models. Only `calls` may be imported without torch."""
