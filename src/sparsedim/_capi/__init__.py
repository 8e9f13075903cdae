"""The functions behind sparsedim.h: they check, allocate, and call the kernels."""
