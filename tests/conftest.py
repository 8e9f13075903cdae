import numpy as np
import pytest

import sparsedim as sd
from sparsedim.coding import job
from tests.helpers import GREEDY


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=GREEDY)
def coder(request):
    return getattr(sd, request.param)


@pytest.fixture(params=["omp", "ormp"])
def refitting_coder(request):
    return getattr(sd, request.param)


@pytest.fixture(params=[np.float64, np.float32])
def dtype(request):
    return request.param


@pytest.fixture(params=["gram", "residuals"])
def source(request, monkeypatch):
    """Takes every call's correlations from one source, whatever the cost model says."""
    planned = job.Coder
    monkeypatch.setattr(job, "Coder", lambda *args: planned(*args, request.param == "gram"))
