"""From unclipped estimates to shares that lie between 0 and 1, and add up to the total."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from cltq.inference._intervals import deviations
from cltq.inference._prior import averaging

_HALVINGS, _ROUNDS = 50, 200
_FALSE_FLOORS = 0.05  # How often chance alone may lift a share off 0 or 1.
_MOST_TERMS = 2_000_000  # Among more cells than this allows, none would stand out from chance.
Variance = Callable[[sparse.csr_array], np.ndarray]


def _fill(
    values: np.ndarray,
    codes: np.ndarray,
    over: sparse.csr_array,
    means: np.ndarray,
    room: np.ndarray,
) -> np.ndarray:
    """Move the values of each code together, within their room, until they have its mean."""
    reach = np.abs(values).max() + 1
    low, high = np.full_like(means, -reach), np.full_like(means, reach)
    for _ in range(_HALVINGS):
        step = (low + high) / 2
        short = over @ (values + step[codes]).clip(*room) < means
        low, high = np.where(short, step, low), np.where(short, high, step)
    return (values + step[codes]).clip(*room)


def _room(
    values: np.ndarray,
    members: sparse.csr_array,
    codes: np.ndarray,
    over: sparse.csr_array,
    room: np.ndarray,
    variance: Variance,
) -> np.ndarray:
    """Return the least and the most that each code's mean can be, given the room of its members.

    If a member truly lies 6 points below the mean, the mean is at least 6%.
    """
    means, real = over @ members, 0 * room[0]
    if np.diff(means.indptr)[codes].sum() <= _MOST_TERMS:
        contrasts = members - means[codes]
        chance = deviations(1 - _FALSE_FLOORS / len(codes)) ** 2 * variance(contrasts)
        gaps = contrasts @ values
        real = gaps * (1 - chance / (gaps**2 + 1e-12)).clip(0)
    least, most = over @ room[0], over @ room[1]
    np.maximum.at(least, codes, -real)
    np.minimum.at(most, codes, 1 - real)
    # Differences that span the whole range leave one value.
    middle = (least / (least + 1 - most + 1e-12)).clip(0, 1)
    return np.where(least > most, middle, [least, most])


def possible(
    values: np.ndarray,
    weights: np.ndarray,
    group: np.ndarray,
    total: np.ndarray,
    variance: Variance,
    fixed: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the cells' shares and their total, which stays as it is if `fixed`.

    Clipping each cell would erase a rise from "−8%" to "4%". So the cells of a group move together,
    since they share its bias; and a total that is too low to hold real differences is raised.
    """
    everything = np.zeros(group.max() + 1, int)
    to_groups = averaging(group, weights, len(everything))
    to_total = averaging(everything, np.bincount(group, weights), 1)
    groups = to_groups @ values
    cell_room = np.array([0 * values, 0 * values + 1])
    cells = sparse.eye_array(len(values), format="csr")
    group_room = _room(values, cells, group, to_groups, cell_room, variance)
    least, most = _room(values, to_groups, everything, to_total, group_room, variance)[:, 0]
    if not fixed:
        total = total.clip(least, most) / total.clip(least, most).sum()
    # A total that leaves less room than the groups ask for shrinks it for all of them.
    floor, ceiling = (to_total @ bound for bound in (group_room[0], 1 - group_room[1]))
    group_room[0] *= np.minimum(1, total / floor.clip(1e-12))
    group_room[1] = 1 - (1 - group_room[1]) * np.minimum(1, (1 - total) / ceiling.clip(1e-12))
    groups = _fill(groups, everything, to_total, total[None], group_room)
    shares = _fill(values, group, to_groups, groups, cell_room) + 1e-9
    for _ in range(_ROUNDS if len(total) > 2 else 1):
        shares *= (total + 1e-9) / np.average(shares, 0, weights)
        shares /= shares.sum(axis=1, keepdims=True)
    return np.where(shares < 1e-8, 0, shares), total


def matched(
    probabilities: np.ndarray, cell: np.ndarray, weights: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Return the probabilities with each cell's odds changed so that their mean is its share."""
    over, p = averaging(cell, weights, len(shares)), probabilities.clip(1e-9)
    for _ in range(_ROUNDS):
        p /= p.sum(axis=1, keepdims=True)
        if np.abs(miss := shares - over @ p).max() < 1e-5:
            break
        p *= np.exp((miss / (2 * over @ (p * (1 - p)) + 1e-12)).clip(-1, 1))[cell]
    return p / p.sum(axis=1, keepdims=True)
