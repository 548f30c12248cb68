"""Solve the linear assignment problem by the Hungarian method, because SciPy is not a dependency."""

import numpy as np
from numpy.typing import NDArray


def solve_assignment(scores: NDArray) -> NDArray:
    """Return the column of each row of a finite square matrix that maximizes the total score."""
    size = len(scores)
    row_potentials, column_potentials = np.zeros(size), np.zeros(size + 1)
    row_by_column = np.full(size + 1, -1)  # The last column is the root of the search.
    for new_row in range(size):
        column, row_by_column[size] = size, new_row
        slack, previous_column = np.full(size + 1, np.inf), np.full(size + 1, size)
        is_visited = np.zeros(size + 1, bool)
        while (row := row_by_column[column]) >= 0:
            is_visited[column] = True
            costs = np.append(-scores[row], np.inf) - row_potentials[row] - column_potentials
            is_improved = ~is_visited & (costs < slack)
            slack[is_improved], previous_column[is_improved] = costs[is_improved], column
            column = int(np.where(is_visited, np.inf, slack).argmin())
            step = slack[column]
            row_potentials[row_by_column[is_visited]] += step
            column_potentials[is_visited] -= step
            slack[~is_visited] -= step
        while column != size:
            row_by_column[column] = row_by_column[previous_column[column]]
            column = previous_column[column]
    return np.argsort(row_by_column[:size])
