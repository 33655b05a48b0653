"""Messages between isokern's processes: each is its length, as 8 little-endian bytes, and then its bytes."""

import os
import select
import threading
from collections.abc import Callable
from io import BufferedIOBase

CHANNEL_FD = 3
LENGTH_BYTES = 8


def end_with_parent() -> None:
    """Ends this process as soon as the parent has gone, even in the middle of a compilation."""
    hangup = select.poll()
    hangup.register(os.dup(CHANNEL_FD), 0)

    def watch() -> None:
        hangup.poll()
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def send(stream: BufferedIOBase, message: bytes) -> None:
    stream.write(len(message).to_bytes(LENGTH_BYTES, "little") + message)
    stream.flush()


def receive(stream: BufferedIOBase) -> bytes | None:
    """Nothing if the other side has gone."""
    header = stream.read(LENGTH_BYTES)
    return stream.read(int.from_bytes(header, "little")) if len(header) == LENGTH_BYTES else None


def answer_each(answer: Callable[[bytes], bytes]) -> None:
    """Returns when the parent has no more to ask."""
    with open(CHANNEL_FD, "rb", closefd=False) as incoming, open(CHANNEL_FD, "wb") as outgoing:
        while (question := receive(incoming)) is not None:
            send(outgoing, answer(question))
