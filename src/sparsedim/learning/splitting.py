"""Escaping local minima: split an atom that stands for two, and drop the one worth least."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..analysis.coherence import nearest_cosines
from .encoding import Encoding
from .renewal import unit_rows

POWER_STEPS = 8
MOST_SPLITS = 3


class Split(NamedTuple):
    atom: int
    dropped: int
    direction: NDArray[Any]


def propose_splits(
    encoding: Encoding, atoms: NDArray[Any], rng: np.random.Generator
) -> list[Split]:
    """Pair the atoms whose users' residuals agree most with those that add least to the others."""
    runner = encoding.runner
    ratings = encoding.atom_energies() * (1 - nearest_cosines(atoms, runner) ** 2)
    directions = unit_rows(rng.standard_normal(atoms.shape, atoms.dtype))
    fits = encoding.rank_one_fits()
    runner.run(
        lambda _: fits.find_leftovers(directions, POWER_STEPS, runner.cancel),
        [None],
        POWER_STEPS * encoding.work,
    )
    leftovers = encoding.atom_energies()
    del encoding.by_atom  # Its values are no longer the codes'.
    cheapest = np.argsort(ratings, kind="stable")[: min(MOST_SPLITS, len(atoms) // 2)]
    leftovers[cheapest] = -1
    return [
        Split(int(atom), int(dropped), directions[atom])
        for atom, dropped in zip(np.argsort(-leftovers, kind="stable"), cheapest, strict=False)
        if leftovers[atom] > ratings[dropped] / 4
    ]


def try_splits(
    splits: list[Split], encoding: Encoding, atoms: NDArray[Any], positive: bool, doubt: float
) -> NDArray[Any]:
    """Make each split that lowers the objective of the two atoms' users, once they are recoded.

    The fall must exceed `doubt` standard errors.
    """
    costs, users = encoding.costs(), encoding.by_atom
    for atom, dropped, direction in splits:
        trial = atoms.copy()
        trial[[atom, dropped]] = unit_rows(atoms[atom] + np.outer([0.5, -0.5], direction), positive)
        rows = np.union1d(
            *(users.indices[slice(*users.starts[j : j + 2])] for j in (atom, dropped))
        )
        new_costs = Encoding(encoding.batch.take(rows), trial, encoding.runner).costs()
        gains = costs[rows] - new_costs
        if trial.any(axis=1).all() and gains.sum() > doubt * np.linalg.norm(gains):
            atoms, costs[rows] = trial, new_costs
    return atoms
