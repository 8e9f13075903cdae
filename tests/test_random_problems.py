"""A sample of the random problems, and the seeds that once showed a fault."""

import pytest

from tests.random_problems import check

CYCLING_PATHS = [143, 2795, 9413, 14081, 19355, 22283, 23363, 98830]
RIDGE_ON_TINY_OR_EQUAL_ATOMS = [59002, 212848]
POSITIVE_PICKS_UNDONE = [227882]
NEARLY_HIDDEN_ATOMS = [38693]


@pytest.mark.parametrize("first", range(0, 2400, 200))
def test_random_problems_agree_with_the_oracles(first):
    for seed in range(first, first + 200):
        check(seed)


@pytest.mark.parametrize(
    "seed",
    CYCLING_PATHS + RIDGE_ON_TINY_OR_EQUAL_ATOMS + POSITIVE_PICKS_UNDONE + NEARLY_HIDDEN_ATOMS,
)
def test_hard_random_problems(seed):
    check(seed)
