"""What `learn_dictionary` finds, and what it refuses."""

from functools import partial

import numpy as np
import pytest

import sparsedim as sd
from tests.helpers import gaussian, peak_bytes, planted_codes, run_python, unit_rows

METHODS = ["ksvd", "approx_ksvd", "mod", "online"]


@pytest.fixture(params=METHODS)
def learn(request):
    return partial(sd.learn_dictionary, method=request.param, rng=0)


def planted(seed, snr=None):
    """The experiment of Aharon, Elad and Bruckstein (2006)."""
    rng = np.random.default_rng(seed)
    atoms = rng.uniform(-1, 1, (50, 20))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    signals = rng.permuted(rng.uniform(-1, 1, (1500, 50)) * (np.arange(50) < 3), axis=1) @ atoms
    noise = 0 if snr is None else signals.std() * 10 ** (-snr / 20)
    return signals + noise * gaussian(rng, signals.shape), atoms


def n_found(atoms, fit):
    return np.count_nonzero(1 - np.abs(atoms @ fit.dictionary.T).max(axis=1) < 0.01)


def assert_distinct_unit_atoms(atoms):
    np.testing.assert_allclose(np.linalg.norm(atoms, axis=1), 1, rtol=1e-6)
    assert sd.coherence(atoms) <= 0.999


@pytest.mark.parametrize("snr", [10, 20, None])
def test_the_defaults_find_a_planted_dictionary(snr):
    problems = [planted(seed, snr) for seed in range(5)]
    found = [
        n_found(atoms, sd.learn_dictionary(x, 50, n_nonzero=3, rng=0)) for x, atoms in problems
    ]
    assert np.mean(found) >= 49


@pytest.mark.parametrize(
    "rules",
    [
        {"coder": "ormp", "n_nonzero": 3},
        {"coder": "matching_pursuit", "n_nonzero": 3},
        {"max_error": np.full(1500, 0.15), "n_nonzero": 4},
        {"rel_error": 0.2, "n_nonzero": 4},
        {"n_nonzero": 3, "dtype": "float32"},
    ],
    ids=" ".join,
)
def test_every_method_works_over_every_greedy_coder(learn, rules):
    signals, atoms = planted(1, 20)
    fit = learn(signals, 50, **rules)
    assert n_found(atoms, fit) >= 47
    assert fit.dictionary.dtype == rules.get("dtype", "float64")


@pytest.mark.parametrize("method", ["online", "mod"])
def test_the_lasso_finds_a_planted_dictionary(method):
    signals, atoms = planted(1, 20)
    fit = sd.learn_dictionary(signals, 50, method=method, coder="lasso", alpha=0.15, rng=0)
    assert n_found(atoms, fit) >= 47


def test_atoms_are_learned_through_a_mask(learn, rng):
    atoms = unit_rows(rng, 20, 30)
    signals, observed = planted_codes(rng, 2000, 20, 2) @ atoms, rng.random((2000, 30)) < 0.7
    fit = learn(np.where(observed, signals, np.nan), 20, n_nonzero=2, observed=observed)
    assert n_found(atoms, fit) == 20
    assert fit.errors[-1] < 0.1


def test_signs_are_kept(learn, rng):
    atoms = np.abs(unit_rows(rng, 10, 30)) ** 3
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    signals = np.abs(planted_codes(rng, 1000, 10, 2)) @ atoms + rng.normal(0, 0.01, (1000, 30))
    fit = learn(signals, 10, n_nonzero=2, positive=True, positive_atoms=True)
    assert fit.dictionary.min() >= 0
    assert n_found(atoms, fit) == 10


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("n_pixels", [3000, 100_000])
def test_two_stains_are_recovered(seed, n_pixels):
    rng = np.random.default_rng(seed)
    stains = np.array([[0.65, 0.70, 0.29], [0.07, 0.99, 0.11]])
    stains /= np.linalg.norm(stains, axis=1, keepdims=True)
    amounts = rng.exponential(0.7, (n_pixels, 2)) * (rng.random((n_pixels, 2)) < 0.5)
    pixels = amounts @ stains + rng.normal(0, 0.01, (n_pixels, 3))
    signs = {"positive": True, "positive_atoms": True}
    fit = sd.learn_dictionary(pixels, 2, coder="lasso", alpha=0.02, **signs, rng=seed)
    assert (stains @ fit.dictionary.T).max(axis=1).min() > np.cos(np.radians(3))


def test_workers_do_not_change_the_bits(learn, rng):
    signals = gaussian(rng, (12_000, 64))
    one, three = (learn(signals, 300, n_nonzero=6, n_iter=2, workers=count) for count in (1, 3))
    np.testing.assert_array_equal(one.dictionary, three.dictionary)
    np.testing.assert_array_equal(one.errors, three.errors)


@pytest.mark.parametrize(("kind", "power"), [("d", 900), ("d", -900), ("f", 100), ("f", -100)])
def test_scale_does_not_matter(learn, kind, power):
    signals, scale = planted(0, 20)[0].astype(kind), 2.0**power
    plain = learn(signals, 30, max_error=0.5, n_iter=3)
    scaled = learn(signals * scale, 30, max_error=0.5 * scale, n_iter=3)
    np.testing.assert_allclose(scaled.dictionary, plain.dictionary, atol=1e-5)
    np.testing.assert_allclose(scaled.errors, plain.errors, rtol=1e-5)


def test_init_is_used_normalised_and_not_changed(learn):
    signals, atoms = planted(0)
    init = atoms * np.geomspace(1e-200, 1e200, 50)[:, None]
    given = init.copy()
    np.testing.assert_allclose(
        learn(signals, 50, n_nonzero=3, init=init, n_iter=0).dictionary, atoms
    )
    np.testing.assert_allclose(
        learn(signals, 50, n_nonzero=3, init=init, n_iter=1).dictionary, atoms, atol=0.1
    )
    np.testing.assert_array_equal(init, given)


@pytest.mark.parametrize("given", [False, True])
def test_close_atoms_are_kept_if_the_data_needs_them(learn, rng, given):
    centres = 100 + gaussian(rng, (5, 20))
    fit = learn(centres.repeat(200, axis=0), 5, n_nonzero=1, init=centres if given else None)
    assert fit.errors[-1] < 1e-7


@pytest.mark.parametrize("rule", ["rel_error", "max_error"])
def test_a_tight_error_rule_alone_finds_the_atoms(learn, rule):
    signals, atoms = planted(2)
    assert n_found(atoms, learn(signals, 50, **{rule: 0.1})) >= 47


def test_more_atoms_than_distinct_signals(learn, rng):
    signals = np.vstack([np.zeros((500, 8)), np.tile(gaussian(rng, (3, 8)), (5, 1))])
    fit = learn(signals, 12, n_nonzero=2, n_iter=12)
    assert_distinct_unit_atoms(fit.dictionary)
    assert fit.errors[-1] < 1e-7


def test_atoms_clipped_to_zero_are_replaced(learn, rng):
    init = -np.ones((5, 8))
    fit = learn(
        -rng.random((100, 8)), 5, n_nonzero=2, init=init, positive_atoms=True, positive=True
    )
    assert_distinct_unit_atoms(fit.dictionary)
    assert fit.dictionary.min() >= 0


def test_unused_and_duplicate_atoms_are_replaced(learn, rng):
    signals = planted_codes(rng, 900, 4, 1) @ np.eye(4, 6)
    fit = learn(signals, 4, n_nonzero=1, init=np.eye(6)[[0, 0, 4, 5]], n_iter=8)
    assert n_found(np.eye(4, 6), fit) == 4


@pytest.mark.parametrize("method", ["online", "mod"])
def test_a_half_precision_file_is_read_in_blocks(method, tmp_path, rng):
    file = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", "f2", (300_000, 128))
    atoms = unit_rows(rng, 4, 128)
    for number, block in enumerate(np.split(file, 4)):  # Sorted, so shuffling matters.
        block[:] = rng.uniform(1, 2, (len(block), 1)).astype("f") * atoms[number].astype("f")
    options = {"method": method, "n_nonzero": 1, "n_iter": 2, "rng": 0, "workers": 2}
    fit, peak = peak_bytes(lambda: sd.learn_dictionary(file, 4, **options))
    assert peak < file.nbytes
    assert fit.dictionary.dtype == np.float32
    assert n_found(atoms, fit) == 4


def test_a_callback_watches_and_stops(learn):
    seen = []

    def watch(fit):
        seen.append(fit)
        return len(seen) == 4

    fit = learn(planted(0)[0], 20, n_nonzero=2, callback=watch)
    assert len(seen) == 4
    assert fit.n_seen == seen[-1].n_seen
    np.testing.assert_array_equal(fit.dictionary, seen[-1].dictionary)
    assert not np.array_equal(seen[0].dictionary, seen[1].dictionary)


@pytest.mark.parametrize("method", ["ksvd", "online"])
def test_ctrl_c_stops_a_fit_that_would_never_end(method):
    done = run_python(f"""
        import os, signal, threading, numpy as np, sparsedim as sd
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        signals = np.random.default_rng(0).standard_normal((20_000, 64))
        try:
            sd.learn_dictionary(signals, 99, method={method!r}, n_nonzero=5, n_iter=10**9)
        except KeyboardInterrupt:
            print("stopped")
    """)
    assert done.stdout.split() == ["stopped"], done.stderr


def test_the_bar_shows_the_error(learn, capsys):
    fit = learn(planted(0)[0], 20, n_nonzero=2, n_iter=8, progress=True)
    assert len(fit.errors) == 8
    shown = capsys.readouterr().err
    assert f"error {fit.errors[-1]:.4g}" in shown
    assert "tiles" not in shown


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"signals": np.empty((0, 3))}, "signals must have a row for each"),
        ({"signals": np.ones(3)}, "signals must have a row for each"),
        ({"signals": np.zeros((4, 3))}, "signals are all zero"),
        ({"signals": [[1, 2, 3], [np.nan, 0, 0]]}, "signals: row 1 holds NaN"),
        ({"signals": np.eye(3) * 1j}, "signals is complex"),
        ({"init": np.ones((3, 2))}, "init must have shape .* transpose would fit"),
        ({"init": np.full((2, 3), np.inf)}, "init: row 0 holds NaN or infinity"),
        ({"n_atoms": 0}, "n_atoms must be at least 1"),
        ({"n_nonzero": None}, "give at least one stopping rule"),
        ({"n_nonzero": 0}, "n_nonzero must be at least 1"),
        ({"n_iter": -1}, "n_iter must be at least 0"),
        ({"alpha": 1}, "alpha is not a rule of coder='omp'"),
        ({"coder": "lasso", "alpha": 1}, "n_nonzero is not a rule of coder='lasso'"),
        ({"coder": "lasso", "n_nonzero": None}, "needs alpha"),
        ({"coder": "lasso", "n_nonzero": None, "alpha": 1, "method": "ksvd"}, "cannot take coder"),
        ({"coder": "somp"}, "coder must be one of"),
        ({"method": "svd"}, "method must be one of"),
        ({"method": "mod", "batch_size": 2}, "batch_size is for method='online'"),
        ({"dtype": int}, "dtype must be float32 or float64"),
        ({"callback": 3}, "callback must be callable"),
    ],
)
def test_bad_input_is_refused_by_name(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sd.learn_dictionary(**{"signals": np.eye(3), "n_atoms": 2, "n_nonzero": 1} | change)


def test_too_many_atoms_are_refused_at_once():
    with pytest.raises(MemoryError, match="GB"):
        sd.learn_dictionary(np.eye(3), 3_000_000, n_nonzero=1, method="online")
