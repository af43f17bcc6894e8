"""A second process, for work that can run beside the job.

It is a plain child interpreter that reads pickled calls from a pipe. Unlike multiprocessing it
never imports the caller's main module, so notebooks and unguarded scripts are safe. It serves
later runs too, and ends when its parent does.
"""

import atexit
import os
import pickle
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import IO, Any, Generic, TypeVar, cast

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Progress = Callable[[str, int, int], None]
"""Called with a step's name, the units done and the units in all."""

_BOOT = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from marketmodel.core.worker import serve; serve()"
)
_FIRST_TASK_NEEDS = ("statsmodels.regression.linear_model", "marketmodel.estimation.refit")
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*[dtw]*(_d)?(\.exe)?", re.IGNORECASE)
_WORTH_A_THREAD = 100_000
_LOST = (OSError, EOFError, ValueError, pickle.PickleError)


def keep_freed_memory() -> None:
    """For a process of our own. After freeing one large block, glibc keeps smaller ones for reuse,
    where it would hand each temporary array back to the system and fault it in again.
    """
    bytes(31_000_000)


def no_progress(step: str, done: int, total: int) -> None:
    """The default for callers that show none."""


def in_background(function: Callable[[Item], Answer], item: Item, size: int) -> Future[Answer]:
    """Call on a thread if `size`, in cells, repays one. `function` should release the GIL."""
    if size < _WORTH_A_THREAD:
        done: Future[Answer] = Future()
        done.set_result(function(item))
        return done
    thread = ThreadPoolExecutor(1)
    future = thread.submit(function, item)
    thread.shutdown(wait=False)
    return future


class _Child:
    def __init__(self) -> None:
        self.parent = os.getpid()
        self.busy = threading.Lock()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            start_new_session=True,  # A notebook's Ctrl-C between runs is not meant for it.
        )
        _send(cast(IO[bytes], self.process.stdin), sys.path)

    def call(self, function: Callable[[Any], Any], item: Any) -> Any:
        with self.busy:
            _send(cast(IO[bytes], self.process.stdin), (function, item))
            return pickle.load(cast(IO[bytes], self.process.stdout))

    def is_alive(self) -> bool:
        return self.parent == os.getpid() and self.process.poll() is None


_child: _Child | None = None


def free_cores() -> int:
    """Threads that crowd the second process off its core cost both more than they gain."""
    is_working = _child is not None and _child.busy.locked()
    return max((os.cpu_count() or 1) - is_working, 1)


def _has_interpreter() -> bool:
    """In an embedded or frozen program, `sys.executable` is the host, which must not be started.

    So it is judged by its name and its place alone.
    """
    program = Path(sys.executable or "")
    homes = [Path(home).resolve() for home in (sys.exec_prefix, sys.base_exec_prefix)]
    locations = program.parent.resolve(), program.resolve()
    return (
        not getattr(sys, "frozen", False)
        and bool(_INTERPRETER.fullmatch(program.name))
        and any(path.is_relative_to(home) for path in locations for home in homes)
    )


def start() -> None:
    """Start the second process, which does its imports while the caller gets on."""
    global _child
    is_running = _child is not None and _child.is_alive()
    if not is_running and (os.cpu_count() or 1) > 1 and _has_interpreter():
        with suppress(OSError):  # Without one, the caller does all the work.
            _child = _Child()


@atexit.register
def stop() -> None:
    global _child
    child, _child = _child, None
    if child is not None and child.is_alive():
        child.process.kill()
        child.process.wait()


@contextmanager
def stopped_on_interrupt() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        stop()
        raise


class Shared(Generic[Item, Answer]):
    """`function` over `items`. The child starts at once; the caller joins in with `finish`."""

    def __init__(self, function: Callable[[Item], Answer], items: Sequence[Item]) -> None:
        self._function, self._items = function, items
        self._waiting = iter(range(len(items)))
        self._answers: dict[int, Answer] = {}
        self._feeder = threading.Thread(target=self._feed, args=(_child,), daemon=True)
        self._feeder.start()

    def _feed(self, child: _Child | None) -> None:
        if child is not None and child.is_alive():
            with suppress(*_LOST):  # `finish` does again whatever the child did not deliver.
                for i in self._waiting:
                    self._answers[i] = child.call(self._function, self._items[i])

    def finish(self, step: str, progress: Progress, help_above: int = 0) -> list[Answer]:
        """Every answer, in order. The caller helps only if over `help_above` items are left."""
        total = len(self._items)
        if total - len(self._answers) > help_above:
            for i in self._waiting:
                self._answers[i] = self._function(self._items[i])
                progress(step, len(self._answers), total)
        while self._feeder.is_alive():
            self._feeder.join(0.1)
            progress(step, len(self._answers), total)
        return [
            self._answers[i] if i in self._answers else self._function(item)
            for i, item in enumerate(self._items)
        ]


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def serve() -> None:
    """The child's loop. Any error ends it, and the parent then meets that error itself."""
    import gc

    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    for unused in ("pyarrow", "polars"):  # pandas and statsmodels would load them for nothing.
        sys.modules[unused] = None  # type: ignore[assignment]
    keep_freed_memory()
    gc.disable()  # Imports make many objects and no garbage.
    for module in _FIRST_TASK_NEEDS:
        import_module(module)
    gc.freeze()
    gc.enable()
    while True:
        function, item = pickle.load(sys.stdin.buffer)
        _send(answers, function(item))
