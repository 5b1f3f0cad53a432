import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from crackbench.geometry.pairing import UNPAIRED_COST, pair_points


@pytest.mark.parametrize("seed", range(30))
def test_pairing_is_as_cheap_as_scipys_assignment(seed):
    rng = np.random.default_rng(seed)
    points, partners = (rng.integers(0, 70, (rng.integers(1, 60), 2)) * 1.0 for _ in range(2))
    reaches = rng.choice([10.0, 10.0, 25.0], len(points))
    distances = cdist(points, partners)
    going_without = np.where(np.eye(len(points)), UNPAIRED_COST * reaches, np.inf)
    costs = np.hstack([np.where(distances <= reaches[:, None], distances, np.inf), going_without])

    paired, partner = pair_points(points, reaches, partners)

    assert len(set(paired)) == len(set(partner)) == len(paired)
    total = costs[paired, partner].sum() + UNPAIRED_COST * np.delete(reaches, paired).sum()
    assert total == pytest.approx(costs[linear_sum_assignment(costs)].sum())


def test_the_nearest_pair_gives_way_if_that_pairs_both():
    points, partners = np.array([[0.0, 0], [0, 9]]), np.array([[0.0, 1], [0, -8]])
    paired, partner = pair_points(points, np.full(2, 10.0), partners)
    assert (paired.tolist(), partner.tolist()) == ([0, 1], [1, 0])


def test_fifty_thousand_points_need_no_table_of_all_distances():
    points = np.indices((250, 200)).reshape(2, -1).T * 30.0
    paired, partner = pair_points(points, np.full(len(points), 10.0), points[::-1] + 1)
    np.testing.assert_array_equal(partner, paired[::-1])
    assert len(paired) == len(points)
