"""Which models are linked, directly or through others."""

import numpy as np

from writebench_dagster.rating.evidence import Bools, Ints


def components(linked: Bools) -> Ints:
    """Label each node of a symmetric adjacency matrix with the lowest node that it reaches."""
    labels = np.full(len(linked), -1)
    for start in range(len(linked)):
        if labels[start] >= 0:
            continue
        frontier = np.array([start])
        while len(frontier):
            labels[frontier] = start
            frontier = np.flatnonzero(linked[frontier].any(axis=0) & (labels < 0))
    return labels


def groups(linked: Bools, counted: Bools) -> list[Ints]:
    """The members of each component that holds two counted models or more, the largest first."""
    labels = components(linked)
    sizes = np.bincount(labels[counted], minlength=len(linked))
    return [
        np.flatnonzero(labels == label) for label in np.argsort(-sizes, kind="stable") if sizes[label] > 1
    ]
