"""`isokern capture`: traces models, cuts their graphs into fusible regions, and writes each region down.

A region is written as better-benchmark writes one, so that one converter makes patterns of both.
"""

import collections
import contextlib
import multiprocessing
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path

from ...failures import Failure, located
from ...values import Json
from ..modules import WHOLE_POINT
from .catalogue import Catalogue
from .cutting import cut, left_out
from .definitions import print_definition
from .printing import print_region
from .samples import Samples
from .tracing import aten_graphs, build_model, warm_up
from .whole import Whole


def regions_of(model: Json, request: Json) -> Json:
    file, operators = model["file"], set(request["operators"])
    if file.endswith(".json"):
        return {"regions": print_definition(file, model["pattern"], operators), "left_out": {}}
    if request["whole"]:
        samples = Samples()
        whole = Whole(build_model(file, samples), operators, file)
        return {"regions": [whole.printed(model["pattern"], samples, WHOLE_POINT)], "left_out": {}}
    regions, others = [], collections.Counter[str]()
    for graph in aten_graphs(build_model(file, contextlib.nullcontext()), request["backward"], file):
        others += left_out(graph, operators)
        regions += [print_region(region) for region in cut(graph, operators)]
    return {"regions": regions, "left_out": dict(others)}


def cut_model(model: Json, request: Json) -> Json:
    """Its printed "regions" and the calls "left_out", or a failure's answer."""
    try:
        return regions_of(model, request)
    except Failure as failure:
        return failure.answer()
    except Exception as error:
        return Failure(
            "crashed", f"the model cannot be written down: {located(error, model['file'])}"
        ).answer()


def cut_model_apart(model: Json, request: Json) -> Json:
    """In a process of its own, or the next model would get this one's `import config`, or its crash."""
    file = model["file"]
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        try:
            return process.submit(cut_model, model, request).result()
        except BrokenProcessPool:
            advice = "if it ran out of memory, build the model under torch.device('meta')"
            return Failure("crashed", f"{file}: Python died while it ran the file; {advice}").answer()


def capture_models(request: Json) -> Json:
    """Writes a folder under "scratch" for each region of the models, and for each in "out" that they had."""
    catalogue = Catalogue(Path(request["out"]))
    answers = []
    warm_up()
    for model in request["models"]:
        answer = cut_model_apart(model, request)
        if "regions" in answer:
            catalogue.forget(model["name"])
            catalogue.drop(region.name for region in answer["regions"] if request["whole"])
            for region in answer["regions"]:
                catalogue.count(model["name"], region)
            answer |= {"name": model["name"], "regions": len(answer["regions"])}
        answers.append(answer)
    catalogue.write(Path(request["scratch"]))
    return {"models": answers}
