"""A user's R file, loaded in an R process that stays for the whole job.

Python and driver.R talk through two pipes of their own, so R may print what it likes. A message is
one value: integers for its kind, its number of axes and its shape, and then its content. Numbers
are doubles in column order, text is UTF-8, and a list holds further values.
"""

import io
import keyword
import math
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.models import Copula
from copula_mmd.study.plugins.crashes import ending
from copula_mmd.study.plugins.reads import Reads

R_SUFFIXES = (".R", ".r")

_DRIVER = Path(__file__).with_name("driver.R")
_NULL, _NUMBER, _LOGICAL, _TEXT, _LIST = range(5)
_INTEGER = np.dtype(np.int32)
_WAIT_SECONDS = 0.5
"""Between looks at whether R still runs, and for R to end by itself."""


class RError(Exception):
    """An error in R, or the end of its process."""


class RMissing(InputError):
    """R is not installed, which stops a job and is no failure of a fit."""


class RFile:
    """A file in its own process, so that no other file's names or packages can change a fit."""

    def __init__(self, file: str, root: Path) -> None:
        self.file, self.root = file, root
        self.reads = Reads(root, (root / file).parent)
        self.signatures = self._start()

    def _start(self) -> dict[str, Signature | None]:
        self._process = _Process(self.root)
        try:
            names, arguments = self._ask("load", self.file)
        except RError:
            self.close()
            raise
        return dict(zip(names, map(_signature, arguments), strict=True))

    def call(
        self, name: str, positional: Sequence[object], named: Mapping[str, object], rng: object
    ) -> object:
        """Return what a function returns, as a dict if it has names.

        R is seeded from `rng`, and a function that asks for `rng` gets that seed.
        """
        if not self._process.is_usable:
            self._start()
        seed = int(rng.integers(2**31 - 1)) if isinstance(rng, np.random.Generator) else 0
        labels = [""] * len(positional) + list(named)
        values = [seed if x is rng and x is not None else x for x in (*positional, *named.values())]
        keys, value = self._ask("call", name, seed, labels, values)
        return value if keys is None else dict(zip(keys, value, strict=True))

    def _ask(self, *request: object) -> Any:
        with self.reads.watched():
            reply = self._process.exchange(b"".join(_encoded(request)))
            error, value, opened = _decoded(io.BytesIO(reply))
            for path, is_written in opened:
                self.reads.see(path, is_written=is_written)
        if error is not None:
            raise RError(error)
        return value

    def close(self) -> None:
        self._process.close()


class _Process:
    """Rscript running the driver, in a process group that ends when this Python process does."""

    def __init__(self, root: Path) -> None:
        if not (rscript := shutil.which("Rscript")):
            raise RMissing("R is needed for a function in R, and Rscript is not on the PATH")
        # A busy R would not notice that Python was killed. This shell does, as its input ends.
        guard = subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -s KILL 0"], stdin=subprocess.PIPE, process_group=0
        )
        (its_requests, requests), (replies, its_replies) = os.pipe(), os.pipe()
        self._requests, self._replies = io.FileIO(requests, "w"), io.FileIO(replies)
        _widen(requests)
        try:
            self._r = subprocess.Popen(
                [rscript, _DRIVER, f"/dev/fd/{its_requests}", f"/dev/fd/{its_replies}"],
                cwd=root,
                stdin=subprocess.DEVNULL,
                pass_fds=(its_requests, its_replies),
                process_group=guard.pid,
            )
        finally:
            os.close(its_requests)
            os.close(its_replies)
        self._owner = os.getpid()
        pipes = self._requests, self._replies
        self.close = weakref.finalize(self, _end, self._owner, self._r, guard, pipes)

    @property
    def is_usable(self) -> bool:
        """Whether R still runs, and is not that of a parent which this Python was forked from."""
        return self._owner == os.getpid() and self.close.alive and self._r.poll() is None

    def exchange(self, request: bytes) -> bytes:
        """Return R's reply, which starts with its length."""
        try:
            unsent = memoryview(request)
            while unsent:
                unsent = unsent[self._requests.write(unsent) :]
            return self._read(np.frombuffer(self._read(_INTEGER.itemsize), _INTEGER).item())
        except (EOFError, BrokenPipeError):
            self.close()
            raise RError(f"R ended {ending(self._r.returncode)}") from None
        except BaseException:  # After Ctrl-C, the next request would get this one's reply.
            self.close()
            raise

    def _read(self, count: int) -> bytes:
        data, arrivals = bytearray(), select.poll()
        arrivals.register(self._replies, select.POLLIN)
        while len(data) < count:
            if arrivals.poll(1000 * _WAIT_SECONDS):
                if not (more := self._replies.read(count - len(data))):
                    raise EOFError
                data += more
            elif self._r.poll() is not None:  # A program that R started keeps the pipe open.
                raise EOFError
        return bytes(data)


def _widen(pipe: int) -> None:
    """Let a pipe hold 10,000 rows, so that the two processes need not take turns at a request."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # The user's quota is spent.
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**19)


def _end(
    owner: int,
    r: subprocess.Popen[bytes],
    guard: subprocess.Popen[bytes],
    pipes: Sequence[io.FileIO],
) -> None:
    """Let R leave by itself, which removes its temporary files, and then end its whole group."""
    for pipe in pipes:
        pipe.close()
    if owner != os.getpid():
        return
    with suppress(subprocess.TimeoutExpired):
        r.wait(_WAIT_SECONDS)
    with suppress(ProcessLookupError):
        os.killpg(guard.pid, signal.SIGKILL)
    guard.communicate()
    r.wait()


def _encoded(value: object) -> Iterator[bytes]:
    """Yield a value as a message for driver.R."""

    def header(kind: int, *shape: int) -> bytes:
        return np.array([kind, len(shape), *shape], _INTEGER).tobytes()

    if isinstance(value, type) and issubclass(value, Copula):  # A user's own family.
        value = value.family.name
    if value is None:
        yield header(_NULL)
    elif isinstance(value, str):
        text = value.encode(errors="surrogateescape")
        yield header(_TEXT, len(text)) + text
    elif isinstance(value, list | tuple):
        yield header(_LIST, len(value))
        for item in value:
            yield from _encoded(item)
    else:
        array = np.asarray(value)
        yield header(_LOGICAL if array.dtype == bool else _NUMBER, *array.shape)
        yield array.astype(float, copy=False).tobytes("F")


def _decoded(stream: io.BytesIO) -> Any:
    """Return the next value of a message from driver.R."""

    def integers(count: int) -> list[int]:
        return list(map(int, np.frombuffer(stream.read(count * _INTEGER.itemsize), _INTEGER)))

    kind, axes = integers(2)
    shape = integers(axes)
    if kind == _NULL:
        return None
    if kind == _TEXT:
        return stream.read(*shape).decode(errors="surrogateescape")
    if kind == _LIST:
        return [_decoded(stream) for _ in range(*shape)]
    numbers = np.frombuffer(stream.read(8 * math.prod(shape))).reshape(shape, order="F")
    array = numbers.astype(bool if kind == _LOGICAL else float, order="C")
    return array if shape else array.item()


def python_name(name: str) -> str:
    """Return an R argument's name as a `Signature` can hold it.

    >>> python_name("trim"), python_name("lambda"), python_name("max.iter")
    ('trim', 'lambda_', 'max_iter')
    """
    name = re.sub(r"\W", "_", name)
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"{name}_"


def _signature(arguments: list[tuple[str, bool]]) -> Signature | None:
    """Return the signature of R's arguments, each a name and whether it lacks a default."""
    parameters: list[Parameter] = []
    has_dots = has_default = is_by_name = False
    try:
        for name, is_required in arguments:
            if name == "...":
                if not is_by_name:
                    parameters.append(Parameter("_values", Parameter.VAR_POSITIONAL))
                has_dots = is_by_name = True
                continue
            is_by_name |= is_required and has_default  # Python allows that order only by name.
            has_default |= not is_required
            kind = Parameter.KEYWORD_ONLY if is_by_name else Parameter.POSITIONAL_OR_KEYWORD
            default = Parameter.empty if is_required else None
            parameters.append(Parameter(python_name(name), kind, default=default))
        return Signature(parameters + [Parameter("_named", Parameter.VAR_KEYWORD)] * has_dots)
    except ValueError:
        return None
