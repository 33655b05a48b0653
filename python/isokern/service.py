"""The process that gates and times for the API. tools/commands/serve_python.cpp has its messages."""

import atexit
import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence

from .bridge.channel import CHANNEL_FD, receive, send
from .bridge.values import Json
from .installation import Error, command, environment

MOST_SERVICES = 2  # One that times and one that only gates. Each holds a context on the GPU.
# They change from one test to the next, or as PyTorch first compiles, and are no reason to start again.
PASSING_VARIABLES = ("PYTEST_CURRENT_TEST", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")


class Service:
    def __init__(self, options: Sequence[str], variables: dict[str, str]) -> None:
        self.log = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115 (it lasts until `close`)
        self.socket, theirs = socket.socketpair()
        move_channel = ["sh", "-c", f'exec "$@" {CHANNEL_FD}<&0 </dev/null', "sh"]
        with theirs:
            # In a session of its own, so that Ctrl-C is this interpreter's to handle.
            self.process = subprocess.Popen(
                [*move_channel, str(command()), "serve-python", *options],
                stdin=theirs.fileno(),
                stdout=self.log,
                stderr=self.log,
                env=variables,
                start_new_session=True,
            )
        self.stream = self.socket.makefile("rwb")
        self.facts = self.ask({"ask": "greet"})

    def take_log(self) -> str:
        self.log.seek(0)
        text = self.log.read()
        self.log.truncate(0)
        return text

    def exchange(self, question: Json) -> bytes | None:
        try:
            send(self.stream, json.dumps(question).encode())
            return receive(self.stream)
        except ConnectionError:
            return None
        except BaseException:  # After an interrupt, the answer would be taken for that to the next question.
            self.close()
            raise

    def ask(self, question: Json) -> Json:
        reply = self.exchange(question)
        if reply is None:
            code, printed = self.process.wait(), self.take_log().strip().removeprefix("error: ")
            self.close()
            raise Error(printed or f"the isokern command ended with {code}")
        answer: Json = json.loads(reply)
        if "error" in answer:
            raise Error(f"{self.take_log()}{answer['error']}")
        sys.stderr.write(self.take_log())
        return answer

    def close(self) -> None:
        """Its workers end as soon as it has."""
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(ConnectionError):
            self.stream.close()
        self.socket.close()
        self.log.close()


_services: dict[tuple[object, ...], Service] = {}
_lock = threading.RLock()


@contextlib.contextmanager
def service(options: Sequence[str]) -> Iterator[Service]:
    """One with these options and today's environment, for the caller alone."""
    variables = environment() | {"ISOKERN_PYTHON": sys.executable}  # Only this one can load the candidates.
    lasting = sorted(item for item in variables.items() if item[0] not in PASSING_VARIABLES)
    key = (*options, *lasting)
    with _lock:
        found = _services.pop(key, None)
        while len(_services) >= MOST_SERVICES:
            _services.pop(next(iter(_services))).close()
        if found is not None and found.process.poll() is not None:
            found.close()
            found = None
        _services[key] = found or Service(options, variables)
        yield _services[key]


def close() -> None:
    """Ends isokern's processes, and so frees their share of the GPU. The next call starts them again."""
    with _lock:
        while _services:
            _services.popitem()[1].close()


atexit.register(close)
os.register_at_fork(after_in_child=_services.clear)
