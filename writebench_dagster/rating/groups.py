"""Which models are linked, directly or through others."""

import numpy as np

from writebench_dagster.rating.inputs import Bools, Ints


def components(linked: Bools) -> Ints:
    """Label each node of a symmetric adjacency matrix with its component, in order of their lowest nodes."""
    from scipy.sparse.csgraph import connected_components

    return connected_components(linked, directed=False)[1]


def groups(linked: Bools, counted: Bools) -> list[Ints]:
    """The members of each component that holds two counted models or more, the largest first."""
    labels = components(linked)
    sizes = np.bincount(labels[counted], minlength=len(linked))
    return [
        np.flatnonzero(labels == label) for label in np.argsort(-sizes, kind="stable") if sizes[label] > 1
    ]
