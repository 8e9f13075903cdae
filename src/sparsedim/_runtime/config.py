"""What this installation runs on."""

import platform
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import ThreadpoolController

from .._kernels.primitives import ISA, SUPPORTED_ISAS


def get_include() -> str:
    """Return the folder that holds ``sparsedim.h``, the header of the C interface."""
    return str(Path(__file__).parents[1] / "include")


def show_config() -> None:
    """Print the versions, the instruction set and the BLAS libraries in use.

    Set the environment variable ``SPARSEDIM_ISA`` to ``baseline``, ``avx2`` or ``avx512`` before
    the import to force an instruction set.
    """
    print(f"sparsedim {version('sparsedim')} on {platform.system()} {platform.machine()}")
    print(f"Python {platform.python_version()}, NumPy {version('numpy')}, SciPy {version('scipy')}")
    print(f"instruction set: {ISA} (this CPU runs {', '.join(SUPPORTED_ISAS)})")
    for blas in ThreadpoolController().select(user_api="blas").info():
        kernels = f", {blas['architecture']} kernels" if blas.get("architecture") else ""
        library = f"{blas['internal_api']} {blas['version']}"
        print(f"BLAS: {library}{kernels}, threads: {blas['num_threads']}")
