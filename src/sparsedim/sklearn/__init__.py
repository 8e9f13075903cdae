"""scikit-learn's sparse coding estimators, with its parameters, on sparsedim's solvers."""

from .._runtime.extras import require_extra

require_extra("sklearn", "sklearn")

from .coding import SparseCoder  # noqa: E402
from .learning import DictionaryLearning, MiniBatchDictionaryLearning  # noqa: E402
from .regression import OrthogonalMatchingPursuit  # noqa: E402

__all__ = [
    "DictionaryLearning",
    "MiniBatchDictionaryLearning",
    "OrthogonalMatchingPursuit",
    "SparseCoder",
]
