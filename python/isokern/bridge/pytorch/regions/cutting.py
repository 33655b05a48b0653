"""Cuts a graph into the regions between its matrix products, convolutions and other library calls."""

import collections
import operator
from typing import Any

from torch import fx

# A reference can have these, but a compiler leaves them to a library.
LIBRARY_CALLS = {
    *("mm", "bmm", "mv", "dot", "matmul", "addmm", "baddbmm", "linear", "convolution", "cdist"),
    *("scaled_dot_product_attention", "_scaled_mm", "_grouped_mm"),
}
# The converter gives these other names.
RENAMED = {"lift_fresh_copy", "rev", "rand_like"}


def name_of(node: fx.Node) -> str:
    packet: Any = getattr(node.target, "overloadpacket", node.target)
    return str(getattr(packet, "__name__", packet))


def is_item(node: fx.Node) -> bool:
    return node.target is operator.getitem


def is_expressible(node: fx.Node, operators: set[str]) -> bool:
    is_known = getattr(node.target, "namespace", None) in ("aten", "prims", "isokern")
    return is_known and name_of(node) in operators | RENAMED


def is_fusible(node: fx.Node, operators: set[str]) -> bool:
    if is_item(node):
        return is_fusible(node.all_input_nodes[0], operators)
    return is_expressible(node, operators) and name_of(node) not in LIBRARY_CALLS


def is_view(node: fx.Node) -> bool:
    return is_item(node) or getattr(node.target, "is_view", False) or name_of(node) == "_unsafe_view"


def calls_in(graph: fx.Graph) -> list[fx.Node]:
    return [node for node in graph.nodes if node.op == "call_function" and not is_item(node)]


def left_out(graph: fx.Graph, operators: set[str]) -> collections.Counter[str]:
    return collections.Counter(name_of(node) for node in calls_in(graph) if not is_fusible(node, operators))


def missing_operators(graph: fx.Graph, operators: set[str]) -> set[str]:
    return {name_of(node) for node in calls_in(graph) if not is_expressible(node, operators)}


def stages_of(graph: fx.Graph, fusible: set[fx.Node]) -> dict[fx.Node, int]:
    """How many library calls come one after another before each node. No path leaves a stage and returns."""
    stages: dict[fx.Node, int] = {}
    for node in graph.nodes:
        is_call = node.op == "call_function" and node not in fusible and not is_item(node)
        stages[node] = max((stages[given] for given in node.all_input_nodes), default=0) + is_call
    # What only later regions use, such as the reshaping of a weight, is computed in the first of them.
    for node in reversed(graph.nodes):
        if node not in fusible or is_item(node):
            continue
        items = [user for user in node.users if is_item(user)]
        users = [user for source in items or [node] for user in source.users]
        if users and all(user in fusible for user in users):
            stages.update(dict.fromkeys([node, *items], min(stages[user] for user in users)))
    return stages


def cut(graph: fx.Graph, operators: set[str]) -> list[list[fx.Node]]:
    """The connected nodes of each stage, in the graph's order. Views alone are no work, and no region."""
    fusible = {node for node in graph.nodes if is_fusible(node, operators)}
    stages = stages_of(graph, fusible)
    leaders = {node: node for node in fusible}

    def leader_of(node: fx.Node) -> fx.Node:
        while leaders[node] is not node:
            node = leaders[node]
        return node

    for node in graph.nodes:
        for given in node.all_input_nodes:
            if node in fusible and given in fusible and stages[node] == stages[given]:
                leaders[leader_of(node)] = leader_of(given)
    regions = collections.defaultdict(list)
    for node in graph.nodes:
        if node in fusible:
            regions[leader_of(node)].append(node)
    return [nodes for nodes in regions.values() if not all(map(is_view, nodes))]
