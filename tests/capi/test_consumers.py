"""Real C and Cython consumers, compiled and run."""

import importlib.util
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array
from threadpoolctl import threadpool_info

import sparsedim as sd
from sparsedim._kernels.coder import STOP_NAMES
from tests.capi.building import COMPILER, ENVIRONMENT, build_program, flags, run
from tests.helpers import ROOT, assert_identical, gaussian, unit_rows

STATUSES = ROOT / "tests/capi/statuses.c"


def test_a_program_of_two_files_codes_on_threads(tmp_path):
    output = run(build_program(tmp_path, *ROOT.glob("examples/c/*.c")))
    errors = re.findall(r"2.00 atoms a signal, worst error (\S+)", output)
    assert len(errors) == 4
    assert max(map(float, errors)) < 1e-5


def test_misuse_returns_a_status(tmp_path):
    program = build_program(tmp_path, STATUSES)
    assert run(program) == "no error\n"
    assert "cannot import" in run(program, environment=ENVIRONMENT | {"PYTHONHOME": str(tmp_path)})
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['sparsedim'] = None")
    assert "cannot import" in run(program, environment=ENVIRONMENT | {"PYTHONPATH": str(tmp_path)})


def test_a_header_of_another_version_is_refused(tmp_path):
    header = Path(sd.get_include(), "sparsedim.h").read_text("utf-8")
    (tmp_path / "sparsedim.h").write_text(re.sub(r"(SD_ABI_VERSION) \d+", r"\1 0", header), "utf-8")
    assert "recompile" in run(build_program(tmp_path, f"-I{tmp_path}", STATUSES))


@pytest.fixture(scope="module")
def consumer(tmp_path_factory):
    source = tmp_path_factory.mktemp("cython") / "consumer.c"
    packages, example = Path(sd.get_include()).parents[1], ROOT / "examples/cython/consumer.pyx"
    run(sys.executable, "-m", "cython", "-3", "-I", packages, example, "-o", source)
    library = source.with_suffix(".so")
    run(*COMPILER, "-O0", "-shared", "-fPIC", *flags("--cflags"), source, "-o", library)
    spec = importlib.util.spec_from_file_location("consumer", library)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize(
    ("method", "coder", "rules"),
    [
        (0, sd.matching_pursuit, {"rel_error": 0.3, "max_iter": 500}),
        (1, sd.omp, {"n_nonzero": 6, "max_error": 3.0}),
        (2, sd.ormp, {"n_nonzero": 5, "positive": True}),
        (3, sd.lasso, {"alpha": 0.8, "ridge": 0.1}),
    ],
)
def test_cython_gets_the_bits_that_python_does(consumer, rng, dtype, method, coder, rules):
    signals, atoms = gaussian(rng, (5000, 30), dtype), unit_rows(rng, 600, 30, dtype)
    threads = [blas["num_threads"] for blas in threadpool_info()]

    parts, errors, stops, coherence = consumer.encode(signals, atoms, method, **rules)

    expected, info = coder(signals, sd.Dictionary(atoms), **rules, return_info=True)
    assert_identical(csr_array(parts, shape=expected.shape), expected)
    np.testing.assert_array_equal(errors, info.error)
    np.testing.assert_array_equal(np.take(STOP_NAMES, stops), info.stopped_by)
    assert coherence == sd.coherence(atoms)
    assert threads == [blas["num_threads"] for blas in threadpool_info()]


def test_cython_gets_the_message(consumer):
    with pytest.raises(ValueError, match="holds NaN or infinity"):
        consumer.encode(np.full((1, 2), np.nan), np.eye(2), 1, n_nonzero=1)


@pytest.mark.parametrize(
    ("inhibition", "in_c"), [("balanced", (0, 0)), ("per_cell", (1, 0)), (0.1, (2, 0.1))]
)
def test_layers_equal_pythons(consumer, rng, inhibition, in_c):
    degrees, weights = np.arange(0, 400, 2), rng.random(200)
    layer = sd.expansion.Layer(
        500, 3000, dict(zip(degrees, weights, strict=True)), 0.05, inhibition
    )
    moments, dimension = consumer.layer(500, 3000, degrees, weights, 0.05, in_c)
    np.testing.assert_allclose(moments, layer.input_moments(), rtol=1e-13)
    assert dimension == pytest.approx(layer.dimension(), rel=1e-13)
