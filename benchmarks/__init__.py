"""Times dbnivec and its peers on the same work. Run `python -m benchmarks --help`."""

import os
import sys

# Libraries read these once, when they load, and every program that we start inherits them. A
# program that has loaded numpy already keeps its own, or its children would round differently.
if "numpy" not in sys.modules:
    for _library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{_library}_NUM_THREADS"] = "1"
    for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they hold a peer to slower kernels
        os.environ.pop(_name, None)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
