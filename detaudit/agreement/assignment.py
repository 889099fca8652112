"""The heaviest one-to-one matching in a sparse bipartite graph."""

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.grouping import as_keys, group_by
from detaudit.boxes.kernel import kernel


def heaviest_matching(left: Ints, right: Ints, weight: Floats, nodes: int) -> Ints:
    """The chosen edges. Weights are positive, and both sides number their nodes below `nodes`."""
    edges, start = group_by(left, nodes)
    chosen = np.full(nodes, -1, np.int32)
    _augment(start, as_keys(left[edges]), as_keys(right[edges]), -weight[edges], chosen)
    return edges[chosen[chosen >= 0]]


@kernel
def _augment(start: Ints, left: Ints, right: Ints, cost: Floats, chosen: Ints) -> None:
    """Shortest augmenting paths with prices, where any left node may stay single at no cost.

    SciPy's solvers would do, but importing them takes longer than a whole study does here.
    """
    nodes = len(chosen)
    price, distance = np.zeros(nodes), np.full(nodes, np.inf)
    owner, reached_by = np.full(nodes, -1, np.int32), np.empty(nodes, np.int32)
    is_settled = np.zeros(nodes, np.bool_)
    seen = np.empty(nodes, np.int32)  # right nodes: first the settled ones, then the frontier
    for source in range(nodes):
        if start[source] == start[source + 1]:
            continue
        # A path ends at a free right node, or with a left node that gives up its partner.
        node, base, count, settled = source, 0.0, 0, 0
        shortest, free, leaver = 0.0, -1, source
        while True:
            for edge in range(start[node], start[node + 1]):
                target = right[edge]
                length = base + cost[edge] - price[target]
                if length < distance[target] and not is_settled[target]:
                    if distance[target] == np.inf:
                        seen[count] = target
                        count += 1
                    distance[target], reached_by[target] = length, edge
                    if owner[target] < 0 and length < shortest:
                        shortest, free = length, target
            nearest, least = -1, shortest
            for place in range(settled, count):
                if distance[seen[place]] < least:
                    nearest, least = place, distance[seen[place]]
            if nearest < 0:
                break
            target = seen[nearest]
            seen[nearest], seen[settled], is_settled[target] = seen[settled], target, True
            settled += 1
            node = owner[target]
            base = least - cost[chosen[node]] + price[target]
            if base < shortest:
                shortest, free, leaver = base, -1, node

        for target in seen[:count]:
            if is_settled[target]:
                price[target] += distance[target] - shortest
            distance[target], is_settled[target] = np.inf, False
        if free < 0 and leaver != source:
            free, chosen[leaver] = right[chosen[leaver]], -1
        while free >= 0:
            edge = reached_by[free]
            node = left[edge]
            owner[free] = node
            free = right[chosen[node]] if node != source else -1
            chosen[node] = edge
