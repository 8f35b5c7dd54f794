from typing import Annotated

import typer

import survidx
from survidx.cli import options
from survidx.cli.output import print_json, print_table, report, say
from survidx.cli.progress import progress

sources = typer.Typer()


@sources.callback(invoke_without_command=True)
def show(
    context: typer.Context,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """List, remove or move the footage that reindex looks at.

    \b
    Examples:
      survidx sources
      survidx sources move /mnt/old /mnt/new
    """
    if options.has_subcommand(context, index, as_json):
        return
    found = survidx.sources(index=index)
    if as_json:
        print_json({"sources": found})
    elif found:
        print_table(("source", "options"), [(source.path, _options_of(source)) for source in found])
    else:
        say("There are no sources. `survidx ingest` adds one.")


def _options_of(source: "survidx.Source") -> str:
    values = ((name, getattr(source, name)) for name in ("camera", "timezone", "crops", "thorough", "since", "until"))
    return " ".join(f"--{name}" if value is True else f"--{name} {value}" for name, value in values if value)


@sources.command()
def remove(
    path: Annotated[str, typer.Argument(help="A source, or a folder above some.")],
    wait: options.Wait = False,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Stop looking at a source. Its clips stay until forgotten.

    \b
    Example:
      survidx sources remove /media/usb
    """
    removed = survidx.remove_source(path, wait=wait, index=index)
    if as_json:
        print_json({"sources": removed})
    else:
        for source in removed:
            say(f"Removed {source.path}. Its clips stay searchable; `survidx forget` removes clips.")


@sources.command()
def move(
    old: Annotated[str, typer.Argument(help="Where a source was, or a folder above some.")],
    new: Annotated[str, typer.Argument(help="Where it is now.")],
    wait: options.Wait = False,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Follow footage to a new path, without decoding it again.

    \b
    Example:
      survidx sources move /mnt/old /mnt/new
    """
    with progress() as on_progress:
        summary = survidx.move_source(old, new, wait=wait, index=index, on_progress=on_progress)
    report(summary, as_json)
