"""Ready-made dictionaries."""

from .cosine import overcomplete_dct

__all__ = ["overcomplete_dct"]
