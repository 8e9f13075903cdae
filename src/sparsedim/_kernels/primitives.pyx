"""Chooses, at import, the table of C primitives that every kernel calls."""

import os


cdef tuple list_supported():
    names = []
    while sd_supported_primitives(len(names)) != NULL:
        names.append(sd_supported_primitives(len(names)).name.decode())
    return tuple(names)


SUPPORTED_ISAS = list_supported()
ISA = os.environ.get("SPARSEDIM_ISA") or max(SUPPORTED_ISAS, key=SUPPORTED_ISAS.index)
if ISA not in SUPPORTED_ISAS:
    raise ImportError(
        f"SPARSEDIM_ISA is {ISA!r}, but this CPU runs only {', '.join(SUPPORTED_ISAS)}"
    )
cpu = sd_supported_primitives(SUPPORTED_ISAS.index(ISA))[0]
