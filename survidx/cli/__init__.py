"""The command line: parse, call a job, print. One small module per command."""

import gc
import json
import logging
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

import survidx
from survidx.cli import options
from survidx.cli.log import command_log
from survidx.cli.output import warn
from survidx.errors import SurvidxError, UsageError, in_one_line
from survidx.render.text import disk_failure
from survidx.system import interrupt_when_asked_to_stop, is_broken_pipe
from survidx.trouble import OUT_OF_MEMORY, is_out_of_memory

COMMANDS = (
    "ingest query clips areas cameras export people teach split lookout alerts serve "
    "status reindex watch schedule sources forget check preview evaluate"
)
INTERRUPTED = 130

log = logging.getLogger(__name__)


def _top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="With --version: print JSON.")] = False,
    verbose: options.Verbose = False,
) -> None:
    """Find where else, and when, a person appears in security-camera recordings.

    \b
    Example:
      survidx ingest /mnt/recorder
      survidx query person.png
    """
    if version:
        print(json.dumps({"version": survidx.__version__}) if as_json else f"survidx {survidx.__version__}")
        raise typer.Exit
    if as_json or not context.invoked_subcommand:
        raise UsageError("name the command first, as in `survidx status --json`")


def make_app(first_word: str = "") -> typer.Typer:
    """The Typer app, with only the command that `first_word` names, if any: building them all slows a query."""
    app = typer.Typer(
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(_top)
    for name in [first_word] if first_word in COMMANDS.split() else COMMANDS.split():
        command = getattr(import_module(f"{__name__}.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    interrupt_when_asked_to_stop()
    arguments = sys.argv[1:] or ["--help"]
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    status = _run(arguments)
    gc.freeze()  # nor is there any to look for on the way out
    sys.exit(status)


@command_log()
def _run(arguments: list[str]) -> int:
    """Run a command line and return its exit status. Every failure becomes one line on stderr."""
    command = f"survidx {arguments[0]}" if arguments[0] in COMMANDS.split() else "survidx"
    try:
        status = make_app(arguments[0])(arguments, prog_name="survidx", standalone_mode=False)
        sys.stdout.flush()
    except SurvidxError as error:
        warn(str(error), "error")
        return error.exit_status
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    except typer.TyperException as error:
        message = " ".join(error.format_message().split()).rstrip(".")
        warn(f"{message}; see `{command} --help`", "error")
        return error.exit_code
    except OSError as error:
        if is_broken_pipe(error):
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        log.debug("`%s` was refused by the system", command, exc_info=True)
        warn(disk_failure(error), "error")
        return 1
    except Exception as error:
        if is_out_of_memory(error):
            log.debug("`%s` ran out of memory", command, exc_info=True)
            warn(OUT_OF_MEMORY, "error")
        else:
            log.exception("`%s` failed (%s)", command, in_one_line(error))
        return 1
    if status == INTERRUPTED:
        warn("interrupted; the index is whole, and the next run goes on from the finished work", "note")
    return status if isinstance(status, int) else 0
