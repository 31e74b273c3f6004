"""Run dbnivec and each peer on the same work, one core each, and print a Markdown table."""

import argparse
import importlib
import os
import pkgutil
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

from benchmarks import rows
from benchmarks.harness import HEADER, Bench
from dbnivec.errors import reported

GROUPS = [module.name for module in pkgutil.iter_modules(rows.__path__)]
AVX2 = {
    "OPENBLAS_CORETYPE": "Haswell",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--corpora", type=Path, required=True, help="holds cremad/ and commonvoice_zh/")
    add("--scale", type=float, default=1.0, help="share of the full size (default: %(default)s)")
    add("--rows", default=",".join(GROUPS), help="groups of rows (default: %(default)s)")
    add("--work", type=Path, default=Path("exp/benchmarks"), help="(default: %(default)s)")
    add("--clock", choices=["wall", "cpu"], default="wall", help="cpu is for a busy machine")
    add("--avx2", action="store_true", help="hold both sides' programs to AVX2 in rows with Kaldi")
    args = parser.parse_args()
    if unknown := set(args.rows.split(",")) - set(GROUPS):
        parser.error(f"unknown rows {', '.join(unknown)}; choose from {', '.join(GROUPS)}")
    if not 0.01 <= args.scale <= 100:
        parser.error("--scale must be from 0.01 to 100")
    if sys.platform != "linux":
        parser.error("the benchmarks need Linux, to pin programs to one core")
    return args


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "torch"))
    kernels = {each["architecture"] for each in threadpool_info() if "architecture" in each}
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores; "
        f"Python {platform.python_version()}, {libraries}; "
        f"BLAS kernels: {', '.join(sorted(kernels)) or 'unknown'}"
    )


def main() -> None:
    args = arguments()
    if args.avx2:
        os.environ |= AVX2
        print("Kaldi's programs and our commands are held to AVX2.")
    work = args.work.resolve() / f"scale{args.scale:g}"
    work.mkdir(parents=True, exist_ok=True)
    bench = Bench(args.corpora.resolve(), work, args.scale, args.clock)
    print(f"{hardware()}. Scale {args.scale:g}, {args.clock} time on one core.\n\n{HEADER}")
    agreed = True
    for group in args.rows.split(","):
        for row in importlib.import_module(f"benchmarks.rows.{group}").run(bench):
            print(row, flush=True)
            agreed &= row.agreement.holds
    if not agreed:
        sys.exit("benchmarks: some results differ from the peer's, so those ratios do not count")


if __name__ == "__main__":
    with reported("benchmarks"):
        main()
