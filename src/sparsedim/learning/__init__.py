"""Learning a dictionary from signals."""

from .fit import LearningResult, learn_dictionary
from .stream import OnlineLearner

__all__ = ["LearningResult", "OnlineLearner", "learn_dictionary"]
