"""How every kernel is compiled and cached.

This module and `simd` use numba's internals, hence the upper bounds in pyproject.toml.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import config
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from xxhash import xxh3_64_hexdigest

# Overrides NUMBA_DISABLE_JIT: the vector operations have no Python form to fall back on.
vars(config)["DISABLE_JIT"] = False

_SOURCES = xxh3_64_hexdigest(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("[a-z]*.py")))
)


class _Cache(FunctionCache):
    """numba's own watches only a kernel's file, not the helpers that were compiled into it."""

    def _index_key(self, *arguments: Any) -> Any:
        return super()._index_key(*arguments), _SOURCES

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Without importing all of numba's library first, which only compiling needs."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError):  # a full disk costs only the time to compile again
            super().save_overload(*arguments)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, cached if there is a folder that numba can write to."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = njit(**options)(function)
        with suppress(RuntimeError):  # there is none
            dispatcher._cache = _Cache(function)
        return dispatcher

    return decorate
