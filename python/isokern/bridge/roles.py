"""The processes that isokern starts: a helper that compiles, a worker with PyTorch in it, and a tracer."""

import ctypes
import importlib
import importlib.util
import json
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from . import channel
from .failures import Failure, summary
from .folders import use_own_torch_cache
from .installations import locate, reach
from .values import Json

Handlers = dict[str, Callable[[Json], Json]]

USAGE = (
    "usage: bridge.py serve | bridge.py worker LIBRARY DEVICE | bridge.py capture QUESTION ANSWER_FILE "
    "(isokern starts it; it is no command of its own)"
)


def respond(handlers: Handlers, message: bytes) -> bytes:
    try:
        question = json.loads(message)
        answer = handlers[question["ask"]](question)
    except Failure as failure:
        answer = failure.answer()
    except BaseException as error:  # Nothing may unwind into the worker, which is C++.
        traceback.print_exc()
        answer = Failure("crashed", f"the Python bridge failed: {summary(error)}", fatal=True).answer()
    sys.stdout.flush()  # What a port has printed.
    return json.dumps(answer).encode()


# A compiler takes seconds to import, so that waits until it is needed.
def compile_kernel(question: Json) -> Json:
    reach(question["compiler"])
    compiler = importlib.import_module(f".{question['compiler']}_compiler", __package__)
    answer: Json = compiler.compile_kernel(question)
    return answer


def precompile(question: Json) -> Json:
    use_own_torch_cache()
    from .pytorch.precompile import fill_cache

    fill_cache(question["series"], f"cuda:{question['device']}")
    return {}


def tune(question: Json) -> Json:
    use_own_torch_cache()
    from .pytorch.tune_ahead import tune_ahead

    tune_ahead(question["series"], f"cuda:{question['device']}", question["lock"])
    return {}


def serve() -> None:
    handlers: Handlers = {
        "locate": lambda question: locate(question["compiler"]).answer(),
        "compile": compile_kernel,
        "precompile": precompile,
        "tune": tune,
    }
    channel.answer_each(lambda message: respond(handlers, message))


def work(library: str, device: str) -> None:
    # Global, and before PyTorch makes CUDA's runtime so: extensions must find the worker's default stream
    # first.
    worker = ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
    use_own_torch_cache()
    # Imported now, while the helpers compile and before the worker takes the GPU's lock.
    from .pytorch.capture import GpuStudio
    from .pytorch.host import HostStudio

    default_stream = ctypes.c_void_p.in_dll(worker, "isokern_default_stream")
    studio = HostStudio() if device == "cpu" else GpuStudio(device, default_stream)
    handlers: Handlers = {"capture": studio.capture, "release": lambda _: studio.release()}
    last_answer = ctypes.create_string_buffer(0)

    def callback(message: bytes) -> int:
        nonlocal last_answer
        last_answer = ctypes.create_string_buffer(respond(handlers, message))
        return ctypes.addressof(last_answer)

    worker.isokern_serve(ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)(callback))


def capture_models(question: Json) -> Json:
    if importlib.util.find_spec("torch") is None:
        raise Failure(
            "unsupported",
            f"{sys.executable} has no PyTorch; run 'isokern setup extras', or set ISOKERN_PYTHON",
        )
    # Each model is traced in a fork, where CUDA is of no use if the parent has asked it for a GPU.
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
    use_own_torch_cache()
    from .pytorch import regions

    return regions.capture_models(question)


def main(arguments: list[str]) -> None:
    if arguments[-1:] != ["cpu"]:
        os.environ.pop("TRITON_INTERPRET", None)  # Left on after debugging, it would make no kernel a kernel.
    match arguments:
        case ["serve"]:
            channel.end_with_parent()
            serve()
        case ["worker", library, device]:
            channel.end_with_parent()
            work(library, device)
        case ["capture", question, answer_file]:
            Path(answer_file).write_bytes(respond({"capture": capture_models}, question.encode()))
        case _:
            sys.exit(USAGE)
    os._exit(0)  # Taking PyTorch apart again would cost a second.
