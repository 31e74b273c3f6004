"""Each module here is a group of rows: its `run(bench)` yields them."""
