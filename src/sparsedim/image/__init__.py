"""Patches, denoising and inpainting, for grey (h, w) or colour (h, w, c) images in any units."""

from .denoising import denoise
from .inpainting import inpaint
from .noise import estimate_sigma
from .patches import extract_patches, merge_patches

__all__ = ["denoise", "estimate_sigma", "extract_patches", "inpaint", "merge_patches"]
