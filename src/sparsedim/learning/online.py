"""Online learning (Mairal et al. 2010): descend on the statistics of all batches so far."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._runtime.runner import Runner
from .batches import Batch
from .encoding import Encoding
from .renewal import n_candidates, renew, worst_rows
from .settings import Settings
from .splitting import Split, propose_splits, try_splits
from .statistics import Statistics

# Codes made with early atoms are poor, so signal t of n weighs (t/n) to a power. With many
# signals for each parameter it grows as their root: a long memory would only stall the atoms.
LEAST_FORGETTING = 4
# The atoms are reviewed whenever this many signals for each have been seen, and no fewer in all.
# The wait doubles, up to a limit, after each review that leads to no split.
REVIEW_SIGNALS_PER_ATOM = 16
REVIEW_SIGNALS = 2000
MOST_PATIENCE = 4


class OnlineState:
    """All that a step depends on."""

    def __init__(self, atoms: NDArray[Any], settings: Settings, rng: np.random.Generator) -> None:
        self.atoms, self.settings, self.rng = atoms, settings, rng
        self.statistics = Statistics(len(atoms), atoms.shape[1], atoms.dtype)
        self.n_seen = self.n_since_review = 0
        self.patience = 1
        self.unused = np.ones(len(atoms), bool)
        self.splits: list[Split] = []

    def to_plain(self) -> dict[str, Any]:
        return {
            "arrays": (self.atoms, self.statistics.products, self.statistics.pulls, self.unused),
            "counts": (self.n_seen, self.n_since_review, self.patience),
            "splits": [tuple(split) for split in self.splits],
        }

    @classmethod
    def from_plain(
        cls, plain: dict[str, Any], settings: Settings, rng: np.random.Generator
    ) -> Self:
        # Copies, since a pickle's arrays may be read-only.
        atoms, products, pulls, unused = (np.array(array) for array in plain["arrays"])
        state = cls(atoms, settings, rng)
        state.statistics.products, state.statistics.pulls, state.unused = products, pulls, unused
        state.n_seen, state.n_since_review, state.patience = plain["counts"]
        state.splits = [Split(*split) for split in plain["splits"]]
        return state

    def step(self, batch: Batch, runner: Runner, explore: bool = True) -> tuple[float, float]:
        """Learn from a batch, and return its squared error and penalty from before."""
        encoding = Encoding(batch, self.atoms, runner)
        errors = encoding.squared_errors()
        before, n_signals = self.atoms, len(batch.signals)
        self.n_seen += n_signals
        forgetting = max(LEAST_FORGETTING, 2 * math.sqrt(self.n_seen / before.size))
        keep = (1 - n_signals / self.n_seen) ** forgetting
        self.statistics.add(encoding, _completed(encoding, before), keep)
        if self.settings.init is not None and self.n_seen == n_signals < self.settings.batch_size:
            # A few signals must not undo given atoms, which stand in for the rest of the batch.
            self.statistics.anchor(before, self.settings.batch_size / n_signals - 1)
        self.atoms = before.copy()
        self.statistics.descend(self.atoms, self.settings.positive_atoms, runner)

        if self.splits:
            # They were fitted to the last batch, so this one is a fair test.
            split = try_splits(self.splits, encoding, before, self.settings.positive_atoms, doubt=2)
            self._restart((split != before).any(axis=1), split)
            self.splits, self.patience = [], self.patience if split is before else 1
        self.unused &= encoding.usage() == 0
        self.n_since_review += n_signals
        wait = self.patience * max(REVIEW_SIGNALS_PER_ATOM * len(before), REVIEW_SIGNALS)
        if self.n_since_review >= wait:
            worst = batch.signals[worst_rows(errors, n_candidates(len(before)))]
            renewed = renew(self.atoms, self.unused, worst, self.settings, self.rng, runner)
            self._restart((renewed != self.atoms).any(axis=1), renewed)
            self.splits = propose_splits(encoding, self.atoms, self.rng) if explore else []
            self.unused[:], self.n_since_review = True, 0
            self.patience = min(2 * self.patience, MOST_PATIENCE)
        return float(errors.sum()), float(encoding.penalties().sum())

    def _restart(self, changed: NDArray[np.bool_], atoms: NDArray[Any]) -> None:
        if changed.any():
            self.statistics.forget(np.flatnonzero(changed), self.atoms)
            self.atoms[changed] = atoms[changed]


def _completed(encoding: Encoding, atoms: NDArray[Any]) -> NDArray[Any]:
    """The signals, with their fit in place of hidden entries."""
    if encoding.batch.known is None:
        return encoding.batch.signals
    completed = encoding.residuals.copy()
    encoding.by_signal.add_product(atoms, 1, completed, slice(None))
    return completed
