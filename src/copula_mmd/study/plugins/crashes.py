"""Runs a user's code in a child process, so that a crash can be put down to its cause."""

import faulthandler
import mmap
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn, TypeVar

from copula_mmd.errors import InputError

T = TypeVar("T")

_STDERR = 2
_NOTE_BYTES = 2**16
_note: mmap.mmap | None = None
"""In a child, the memory that it shares with its parent: the call that is under way."""


class Call(NamedTuple):
    """One call of a plug-in."""

    function: str
    cell: str
    replicate: int
    procedure: str | None = None
    """The identity of the estimator, or None for a contamination."""


class Crash(InputError):
    """The child process ended without a result. `call` is the call that was under way."""

    def __init__(self, how: str, call: Call | None) -> None:
        super().__init__(f"it ended its process {how}")
        self.how, self.call = how, call


@contextmanager
def noted(call: Call) -> Iterator[None]:
    """Note a call in shared memory, so that a crash inside the block can name it."""
    _write_note(call)
    try:
        yield
    finally:
        _write_note(None)


def _write_note(call: Call | None) -> None:
    if _note is not None:
        _note.seek(0)
        _note.write(pickle.dumps(call))


def in_child_process(work: Callable[[], T], leave: Callable[[int], NoReturn] = os._exit) -> T:
    """Return the result of `work` from a child process, or raise its InputError, or a Crash.

    `leave` ends the child. With sys.exit, that closes the files that a plug-in keeps open.
    """
    if sys.platform != "linux":  # The system libraries of macOS do not survive a fork.
        faulthandler.enable(_STDERR)
        return work()
    _flush()  # Or both processes would print what is waiting.
    with mmap.mmap(-1, _NOTE_BYTES) as note:
        note.write(pickle.dumps(None))
        reading, writing = os.pipe()
        lifeline, held = os.pipe()
        if (child := os.fork()) == 0:
            os.close(reading)
            os.close(held)
            try:
                _as_child(work, note, writing, lifeline)
            finally:
                leave(1)  # Only the pipe tells of success: a plug-in may exit with 0.
        os.close(writing)
        os.close(lifeline)
        with os.fdopen(reading, "rb") as pipe, os.fdopen(held, "wb"):
            try:
                outcome: T | InputError = pickle.load(pipe)
            except EOFError:
                code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
                raise Crash(ending(code), pickle.loads(note)) from None
            os.waitpid(child, 0)
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def _as_child(work: Callable[[], object], note: mmap.mmap, result: int, lifeline: int) -> None:
    """Run `work`, and send its result or its InputError to the parent."""
    global _note
    _note = note
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The parent reports a Ctrl-C.
    try:
        # Processes that the plug-in forks must not keep the pipe open after a crash.
        pipe = os.fdopen(result, "wb")
        os.register_at_fork(after_in_child=pipe.close)
        threading.Thread(target=_end_with_parent, args=[lifeline], daemon=True).start()
        faulthandler.enable(_STDERR, all_threads=False)
        try:
            outcome = work()
        except InputError as error:
            outcome = InputError(str(error))
        with pipe:
            pickle.dump(outcome, pipe)
    except BaseException:
        traceback.print_exc()
        _flush()
        os._exit(1)
    _flush()


def _end_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(1)


def ending(code: int) -> str:
    """Say how a process ended, from its exit code, which is negative after a signal."""
    return f"with exit code {code}" if code >= 0 else f"by a signal ({signal.strsignal(-code)})"


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
