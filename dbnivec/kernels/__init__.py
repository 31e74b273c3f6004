"""Tuned numba code. Each piece stands behind a plain function in features/ or models/."""
