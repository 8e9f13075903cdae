"""What a workload is. Each is defined once, for the races and for asv."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Entry:
    """One contestant. `prepare(data, threads)` is not timed; the call that it returns is."""

    prepare: Callable[[Any, int], Callable[[], Any]]
    # Raises unless the result is right. Floors, which give no answer, have none.
    check: Callable[[Any, Any], None] | None = None
    ours: bool = False
    # A slow peer does this share of the units, and a quick call is repeated.
    share: float = 1
    calls: int = 1
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Workload:
    name: str
    make: Callable[[], Any]
    entries: dict[str, Entry]
    units: int = 1
    threads: int = 1


@dataclass(frozen=True)
class Suite:
    """Workloads that share a table. A ratio (a, b) is a's time over b's."""

    name: str
    unit: str
    workloads: list[Workload]
    ratios: list[tuple[str, str]]


# SPAMS bundles an old OpenBLAS, whose best working kernels on a current CPU are these.
SPAMS_ENVIRONMENT = {"OPENBLAS_CORETYPE": "Haswell"}
