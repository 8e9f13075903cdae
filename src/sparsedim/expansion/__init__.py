"""The dimension of layers of sparsely connected, thresholded cells, as in the cerebellum."""

from .design import BestDegree, best_degree, best_degree_distribution
from .layer import DegreeVariance, InputMoments, Layer
from .network import Network
from .two_cells import overlap_moments, response_covariance

__all__ = [
    "BestDegree",
    "DegreeVariance",
    "InputMoments",
    "Layer",
    "Network",
    "best_degree",
    "best_degree_distribution",
    "overlap_moments",
    "response_covariance",
]
