"""Times dbnivec and its peers on the same work. Run `python -m benchmarks --help`."""

import os

# Libraries read these once, when they load, and every program that we start inherits them.
for _library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{_library}_NUM_THREADS"] = "1"
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they would hold a peer to slower kernels
    os.environ.pop(_name, None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
