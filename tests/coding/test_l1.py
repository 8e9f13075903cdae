"""The lasso and basis pursuit: exact for real data, iterative for complex."""

import numpy as np
import pytest
from scipy.optimize import nnls
from sklearn.linear_model import ElasticNet

import sparsedim as sd
from tests.helpers import assert_same_codes, gaussian, planted_codes, true_errors, unit_rows
from tests.oracles import l1
from tests.random_problems import draw_atoms

GEOMETRIES = ["generic", "integer", "signs", "copies", "low rank", "near copies"]


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("ridge", [0, 0.3])
@pytest.mark.parametrize("n_atoms", [2, 4, 9, 70])
def test_lasso_codes_are_optimal(source, rng, geometry, positive, ridge, n_atoms):
    atoms = draw_atoms(rng, geometry, n_atoms, 12, False)
    signals, alphas = rng.integers(-3, 4, (60, 12)), rng.choice([0.01, 0.5, 1, 2, 4], 60)
    codes = sd.lasso(signals, atoms, alpha=alphas, ridge=ridge, positive=positive).toarray()
    assert not positive or codes.min() >= 0
    for signal, code, alpha in zip(signals, codes, alphas, strict=True):
        assert l1.violation(signal, atoms, code, alpha, ridge, positive) <= 1e-8


@pytest.mark.parametrize("shape", [(23, 4), (199, 4), (32, 8), (64, 16), (256, 64)])
@pytest.mark.parametrize("positive", [False, True])
def test_every_atom_may_tie(source, shape, positive):
    atoms = np.cos(np.outer(np.arange(shape[0]), np.arange(shape[1])) * np.pi / shape[0])
    spike = np.eye(shape[1])[0]
    code = sd.lasso(spike, atoms, alpha=0.01, positive=positive)
    assert l1.violation(spike, atoms, code, 0.01, positive=positive) <= 1e-8
    assert np.abs(sd.basis_pursuit(spike, atoms, positive=positive)).sum() == pytest.approx(1)


def test_the_elastic_net_equals_scikit_learn(rng):
    atoms, signal = unit_rows(rng, 80, 20), gaussian(rng, 20)
    model = ElasticNet(0.5 / 20, l1_ratio=0.4, fit_intercept=False, tol=1e-14, max_iter=10**5)
    expected = model.fit(atoms.T, signal).coef_
    assert_same_codes(sd.lasso(signal, atoms, alpha=0.2, ridge=0.3), expected, 1e-9)


@pytest.mark.parametrize("n_atoms", [3, 10])
def test_alpha_zero_is_least_squares(rng, n_atoms):
    atoms, signal = unit_rows(rng, n_atoms, 20), gaussian(rng, 20)
    np.testing.assert_allclose(
        sd.lasso(signal, atoms, alpha=0), np.linalg.lstsq(atoms.T, signal)[0]
    )
    code = sd.lasso(signal, atoms, alpha=0, positive=True)
    np.testing.assert_allclose(code, nnls(atoms.T, signal)[0])
    with pytest.raises(ValueError, match="alpha=0 needs a ridge"):
        sd.lasso(signal * 1j, atoms, alpha=0)


@pytest.mark.parametrize("geometry", GEOMETRIES[:-1])
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("scale", [1e-150, 1e-9, 1, 1e150])
def test_basis_pursuit_equals_highs(source, rng, geometry, positive, scale):
    atoms = draw_atoms(rng, geometry, 60, 15, False)
    signals = np.abs(planted_codes(rng, 4, 60, 9)).round() @ atoms
    codes = sd.basis_pursuit(signals * scale, atoms, positive=positive).toarray() / scale
    np.testing.assert_allclose(codes @ atoms, signals, atol=1e-11)
    least = [l1.least_norm(signal, atoms, positive) for signal in signals]
    np.testing.assert_allclose(np.abs(codes).sum(axis=1), least, rtol=1e-7)


@pytest.mark.parametrize(("kind", "slack"), [("d", 1e-12), ("f", 1e-4), ("D", 1e-3), ("F", 1e-2)])
def test_basis_pursuit_stops_on_its_target(rng, kind, slack):
    atoms, signals = unit_rows(rng, 90, 30, kind), gaussian(rng, (6, 30), kind)
    targets = np.linspace(0.5, 3, 6)
    codes, info = sd.basis_pursuit(signals, atoms, max_error=targets, return_info=True)
    errors = true_errors(signals, codes, atoms)
    assert codes.dtype == kind
    assert (info.stopped_by == "max_error").all()
    assert (errors <= targets).all()
    np.testing.assert_allclose(info.error, errors, rtol=1e-9)
    for signal, code, target in zip(signals, codes.toarray(), targets, strict=True):
        assert np.abs(code).sum() <= l1.norm_bound(signal, atoms, code, target) * (1 + slack)


@pytest.mark.parametrize("kind", "dfDF")
def test_a_tiny_target_is_truly_met(rng, kind):
    target, atoms = 1e-12 if kind in "dD" else 1e-5, unit_rows(rng, 60, 20, kind)
    signals = planted_codes(rng, 5, 60, 4).astype(kind) @ atoms
    codes = sd.basis_pursuit(signals, atoms, rel_error=target)
    assert (true_errors(signals, codes, atoms) <= target * np.linalg.norm(signals, axis=1)).all()


@pytest.mark.parametrize(("kind", "tolerance"), [("d", 1e-13), ("f", 1e-5), ("D", 1e-5)])
def test_a_sparse_code_is_recovered_without_junk(rng, kind, tolerance):
    atoms, planted = unit_rows(rng, 200, 80, kind), planted_codes(rng, 20, 200, 5).astype(kind)
    codes, info = sd.basis_pursuit(planted @ atoms, atoms, return_info=True)
    assert_same_codes(codes, planted, tolerance)
    assert (info.stopped_by == "optimal").all()


@pytest.mark.parametrize("kind", "dD")
@pytest.mark.parametrize(
    ("rules", "cause"), [({}, "no exact fit"), ({"rel_error": 0.01}, "missed")]
)
def test_a_fit_that_does_not_exist_gives_the_projection(rng, kind, rules, cause):
    atoms, signals = unit_rows(rng, 5, 20, kind), gaussian(rng, (3, 20), kind)
    with pytest.warns(sd.ConvergenceWarning, match=f"3 of 3 signals .*{cause}") as caught:
        codes = sd.basis_pursuit(signals, atoms, **rules)
    assert [warning.filename for warning in caught] == [__file__]
    np.testing.assert_allclose(codes.toarray(), signals @ np.linalg.pinv(atoms), atol=1e-7)


@pytest.mark.parametrize("ridge", [0, 0.5])
def test_complex_data_reaches_the_exact_objective(rng, ridge):
    # Turning real atoms and signals by any phases leaves the least objective as it was.
    atoms = unit_rows(rng, 70, 25) * rng.uniform(0.2, 5, (70, 1))
    signal, phases = gaussian(rng, 25), np.exp(1j * rng.uniform(0, 7, (70, 1)))
    exact = sd.lasso(signal, atoms, alpha=0.3, ridge=ridge)
    code = sd.lasso(signal * 1j, atoms * phases, alpha=0.3, ridge=ridge)
    reached = l1.objective(signal * 1j, atoms * phases, code, 0.3, ridge)
    assert reached == pytest.approx(l1.objective(signal, atoms, exact, 0.3, ridge), rel=1e-6)


def test_the_iteration_limit_warns(rng):
    atoms, signals = unit_rows(rng, 70, 25, "D"), gaussian(rng, (2, 25), "D")
    with pytest.warns(sd.ConvergenceWarning, match="2 of 2 signals stopped at max_iter"):
        codes = sd.lasso(signals, atoms, alpha=0.3, max_iter=13)
    assert (true_errors(signals, codes, atoms) < np.linalg.norm(signals, axis=1) / 2).all()


@pytest.mark.parametrize(
    ("kind", "scale"),
    [(k, s) for k in "dD" for s in (1e-300, 1e-9, 1e150)] + [("f", 1e-4), ("F", 1e15)],
)
def test_scaling_a_signal_scales_its_code(rng, kind, scale):
    atoms, signals = unit_rows(rng, 50, 20, kind), gaussian(rng, (4, 20), kind)
    plain = sd.lasso(signals, atoms, alpha=0.8).toarray()
    scaled = sd.lasso(signals * scale, atoms, alpha=0.8 * scale).toarray()
    tolerance = {"d": 1e-12, "f": 1e-5, "D": 1e-4, "F": 1e-2}[kind]
    np.testing.assert_allclose(scaled / scale, plain, atol=tolerance)


def test_reordering_atoms_permutes_the_code(rng):
    atoms, order, signals = unit_rows(rng, 90, 20), rng.permutation(90), gaussian(rng, (50, 20))
    expected = sd.lasso(signals, atoms, alpha=0.2)[:, order]
    assert_same_codes(sd.lasso(signals, atoms[order], alpha=0.2), expected, 1e-11)


@pytest.mark.parametrize("kind", "dD")
def test_empty_codes(kind):
    atoms, signals = np.array([[2, 0], [0, 0], [0, 1]], kind), np.array([[3, 4], [0, 0]], kind)
    assert sd.lasso(signals, atoms, alpha=6).nnz == 0
    assert sd.lasso(signals, atoms, alpha=np.inf).nnz == 0
    assert sd.lasso(signals, 0 * atoms, alpha=1).nnz == 0
    assert sd.basis_pursuit(signals, atoms, max_error=5).nnz == 0
    assert sd.basis_pursuit(signals[:0], atoms).shape == (0, 3)
    codes = sd.basis_pursuit(signals, atoms).toarray()
    np.testing.assert_allclose(codes, [[1.5, 0, 4], [0, 0, 0]], rtol=1e-5)


@pytest.mark.parametrize("kind", "fF")
def test_bad_rows_are_named(kind):
    with pytest.raises(ValueError, match="signals: row 1 holds NaN"):
        sd.basis_pursuit(np.array([[1], [np.nan]], kind), np.float32([[1]]))
    with pytest.raises(ValueError, match="signals: row 1 needs a coefficient too large"):
        sd.basis_pursuit(np.array([[1], [1e30]], kind), np.float32([[1e-30]]))


@pytest.mark.parametrize("kind", "dD")
def test_workers_do_not_change_the_bits(rng, kind):
    atoms, signals = (
        unit_rows(rng, 60, 20, kind),
        gaussian(rng, (300 if kind == "D" else 30_000, 20)),
    )
    one, three = (sd.lasso(signals, atoms, alpha=1, workers=count) for count in (1, 3))
    assert_same_codes(one, three, 0)


@pytest.mark.parametrize(
    "bad",
    [
        {"alpha": -1},
        {"alpha": np.nan},
        {"alpha": None},
        {"alpha": [1, 2, 3]},
        {"ridge": -1},
        {"ridge": np.inf},
        {"tol": 0},
        {"max_iter": 0},
        {"positive": "yes"},
    ],
    ids=str,
)
def test_bad_arguments_are_named(bad):
    with pytest.raises((TypeError, ValueError), match=f"^{next(iter(bad))} "):
        sd.lasso(np.eye(2), np.eye(2), **{"alpha": 1} | bad)
