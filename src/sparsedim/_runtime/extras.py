"""Importing what only an adapter needs."""

import importlib


def require_extra(module: str, extra: str) -> None:
    try:
        importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"sparsedim.{extra} needs {module}. Install the extra sparsedim[{extra}]: in a clone, "
            f'pip install ".[{extra}]"'
        ) from error
