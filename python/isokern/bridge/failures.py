"""How an exception becomes a status and a reason that names a file and a line."""

import contextlib
import traceback
from collections.abc import Callable, Iterator

from .values import Json

LONGEST_REASON = 600


class Failure(Exception):
    """A series cannot take part. `fatal` says that it has spoiled the process too."""

    def __init__(self, status: str, reason: str, fatal: bool = False) -> None:
        super().__init__(reason)
        self.status, self.reason, self.fatal = status, reason, fatal

    def answer(self) -> Json:
        return {"status": self.status, "reason": self.reason, "fatal": self.fatal}


@contextlib.contextmanager
def refusing(explain: Callable[[Exception], str]) -> Iterator[None]:
    """Makes a compile_error of whatever a compiler raises."""
    try:
        yield
    except Failure:
        raise
    except Exception as error:
        raise Failure("compile_error", explain(error)) from error


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, then what it was raised from, and so on."""
    while error is not None:
        yield error
        error = error.__cause__


def one_line(text: str) -> str:
    """The first paragraph: what follows it is advice on debugging the compiler."""
    return " ".join(text.strip().split("\n\n")[0].split())[:LONGEST_REASON]


def summary(error: BaseException) -> str:
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return one_line(f"{type(error).__name__}: {text}".partition("\nSearch for `")[0]).removesuffix(":")


def lines_in(error: BaseException, file: str) -> list[int]:
    """The lines of `file` that the error passed through, the innermost last."""
    lines = []
    for cause in causes(error):
        frames = traceback.walk_tb(cause.__traceback__)
        lines += [line for frame, line in frames if frame.f_code.co_filename == file]
        if isinstance(cause, SyntaxError) and cause.filename == file and cause.lineno:
            lines.append(cause.lineno)
    return lines


def located(error: BaseException, file: str) -> str:
    lines = lines_in(error, file)
    return f"{file}:{lines[-1]}: {summary(error)}" if lines else f"{file}: {summary(error)}"
