"""The binary formats. Each module turns a file into named arrays, by one call to its library.

`registry.load_entries` chooses among them by the file's suffix. Their libraries are imported only
when a file needs them. `containers` takes the nested content of a .pt file apart, and
`parquet_layers` makes layers of columns.
"""
