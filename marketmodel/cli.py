"""Arguments and exit codes. Nothing heavy is imported until a command needs it."""

import _thread
import argparse
import gc
import io
import os
import re
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from importlib.resources import files
from pathlib import Path

from marketmodel import __version__
from marketmodel.core import worker
from marketmodel.core.shell import command_line, open_page
from marketmodel.core.text import printable
from marketmodel.errors import MarketModelError, OutputError
from marketmodel.features import FEATURES

INTERRUPTED = 130
_FILE_KEYS = (
    *("sheet", "table", "range", "encoding", "separator"),
    *("header_row", "date_row", "date_column", "date_format", "date_order"),
    *("id_column", "column", "columns", "name", "holds", "dated", "decimal"),
)
_OFFERED_KEY = re.compile(r'(?:[Ss]et|with|,|:|\{) ([a-z_]+) = "?((?<=")[^"]*|\w+)')
_EXIT_CODES = """exit codes:
  0  done
  1  nothing could be estimated, or the report could not be written
  2  the command line or the config is wrong
  3  the report is written, and a stock, a peer or an event failed
  4  the in-house OLS and statsmodels disagree"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="marketmodel",
        description="Estimate stocks' betas and alphas, cross-check them, and write a report.",
        epilog=_EXIT_CODES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str, module: str = "") -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=text, description=text)
        if module:
            added.set_defaults(module=module)
        return added

    for feature in FEATURES:
        if feature.has_commands:
            feature.module("cli").add_commands(command)

    init = command("init", "write a commented config that runs as it is, offline")
    init.add_argument(
        "path", nargs="?", default="marketmodel.toml", help="default: marketmodel.toml"
    )

    inspect = command("inspect", "show how a file is read")
    inspect.add_argument("file")
    for key in _FILE_KEYS:
        inspect.add_argument(
            f"--{key.replace('_', '-')}", help=f"as {key} in a config's file entry"
        )
    inspect.add_argument("--percent", action="store_true", help="the returns are in percent")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    command = options.pop("command")
    try:
        if command == "init":
            return _init(Path(options["path"]))
        if command == "inspect":
            from marketmodel.inspection import inspect

            inspect(**options)
            return 0
        return _job(command, options)
    except MarketModelError as error:
        print(printable(str(error)), file=sys.stderr)
        paths = options.get("config")
        if isinstance(paths, list) and (hint := _as_option(str(error), paths)):
            print(printable(hint), file=sys.stderr)
        return error.exit_code
    except MemoryError:
        print("Out of memory. Run fewer stocks at a time, or a shorter window.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _interrupted()


def _as_option(message: str, paths: Sequence[str]) -> str:
    """Messages offer keys as a config spells them. This spells one for the command line."""
    offered = [pair for pair in _OFFERED_KEY.findall(message) if pair[0] != "path"]
    if not offered or "--" in message or any(path.endswith(".toml") for path in paths):
        return ""
    key, value = offered[0]
    named = [name for path in paths if (name := Path(path).name) in message]
    if named and paths[1:] and key in _FILE_KEYS:
        key = f"{named[0]}.{key}"
    option = command_line("--set", f"{key}={value}")
    return f"On the command line, write each key as in: {option}"


def _interrupted() -> int:
    print("Interrupted. Any earlier report is as it was.", file=sys.stderr)
    return INTERRUPTED


def _job(command: str, options: dict[str, object]) -> int:
    if command != "compare":
        worker.start()  # Its imports then overlap ours.
    from marketmodel.output import terminal

    module = import_module(f"marketmodel.{options.pop('module')}")
    wants_page = options.pop("open", False)
    with terminal.progress_bar() as progress:
        outcome = getattr(module, command)(**options, progress=progress)
    try:
        terminal.summarise(outcome)
        if wants_page:
            open_page(outcome.folder, outcome.files)
    except KeyboardInterrupt:
        print("Interrupted after the work was done. Any report is written.", file=sys.stderr)
        return INTERRUPTED
    return int(outcome.exit_code)


def _init(path: Path) -> int:
    try:
        path = path / "marketmodel.toml" if path.is_dir() else path
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write((files("marketmodel.market") / "starter.toml").read_bytes())
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}. Give another path.") from None
    print(printable(f"Wrote {path}. Run it with: {command_line('marketmodel', 'run', str(path))}"))
    return 0


def _repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finaliser, so it is sent again."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.02, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(lost)


class _Interrupts:
    """Ctrl-C and SIGTERM raise KeyboardInterrupt, until the process is on its way out."""

    def __init__(self) -> None:
        self.seen = self.is_leaving = False
        signal.signal(signal.SIGTERM, self._handle)
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # As a shell's background job has.
            signal.signal(signal.SIGINT, self._handle)

    def _handle(self, *_: object) -> None:
        self.seen = True
        if not self.is_leaving:
            raise KeyboardInterrupt


def entry() -> None:
    """`main` in a process of its own, where it may set what a library must not."""
    # Our matrices are thin, and BLAS threads would only compete with the second process.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and tables make many objects and few cycles.
    gc.set_threshold(200_000, 50, 50)
    worker.keep_freed_memory()
    sys.unraisablehook = _repeat_lost_interrupt
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    interrupts = _Interrupts()
    try:
        try:
            code = main()
            sys.stdout.flush()
        finally:
            interrupts.is_leaving = True
    except BrokenPipeError:
        code = 1
    except KeyboardInterrupt:
        code = INTERRUPTED
    except SystemExit:  # From argparse. Python's own exit follows, and resets the handlers.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        raise
    except Exception:
        if not interrupts.seen:
            raise
        code = _interrupted()  # A library that is being imported turns it into another error.
    finally:
        worker.stop()
    sys.stderr.flush()
    os._exit(code)  # Neither a download in flight nor the teardown of imports is worth a wait.
