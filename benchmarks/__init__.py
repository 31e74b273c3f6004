"""Times dbnivec and its peers on the same work. Run `python -m benchmarks --help`."""

import os

# Libraries read these once, when they load, and every program that we start inherits them.
for _library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{_library}_NUM_THREADS"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
