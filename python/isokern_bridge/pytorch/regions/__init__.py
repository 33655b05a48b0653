"""`isokern capture`: traces models, cuts their graphs into fusible regions, and writes each region down.

A region is written as better-benchmark writes one, so that one converter makes patterns of both.
"""

import collections
from pathlib import Path

from ...values import Json
from .catalogue import Catalogue
from .cutting import cut, left_out
from .printing import print_region
from .tracing import aten_graphs, build_model


def capture_models(request: Json) -> Json:
    """Writes a folder under "scratch" for each region of the "files", and for each in "out" that they had."""
    catalogue = Catalogue(Path(request["out"]))
    operators, models = set(request["operators"]), []
    for file, name in zip(request["files"], request["names"], strict=True):
        catalogue.forget(name)
        regions, others = 0, collections.Counter[str]()
        for graph in aten_graphs(*build_model(file), request["backward"], file):
            others += left_out(graph, operators)
            for region in cut(graph, operators):
                catalogue.count(name, print_region(region))
                regions += 1
        models.append({"name": name, "regions": regions, "left_out": others})
    catalogue.write(Path(request["scratch"]))
    return {"models": models}
