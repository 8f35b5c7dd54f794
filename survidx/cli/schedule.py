import shlex
from typing import Annotated

from typer import Option

from survidx.cli import options
from survidx.cli.output import print_json, say, warn
from survidx.errors import UsageError


def schedule(
    at: Annotated[str | None, Option("--at", metavar="HH:MM", help="When to run. Default: 03:00.")] = None,
    watch: Annotated[bool, Option("--watch", help="Keep `survidx watch` running, in place of a nightly run.")] = False,
    only_print: Annotated[bool, Option("--print", help="Print what would be installed, and change nothing.")] = False,
    show: Annotated[bool, Option("--show", help="Show the installed schedule.")] = False,
    remove: Annotated[bool, Option("--remove", help="Remove it.")] = False,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Reindex every night, or keep a watcher running, by systemd or else cron.

    \b
    Examples:
      survidx schedule --at 02:30
      survidx schedule --watch
    """
    from survidx.jobs import schedule as job
    from survidx.jobs.common.watcher import ended_sources
    from survidx.store.folder import IndexFolder

    if (only_print or watch or at is not None) + show + remove > 1:
        raise UsageError("--show and --remove each stand alone; leave out the other options")
    if watch and at is not None:
        raise UsageError("a watcher runs all the time; leave out --at")
    folder = IndexFolder.at(index).path
    if remove:
        removed = job.remove_schedule(folder)
        if as_json:
            print_json({"removed": removed is not None})
        else:
            say(f"Removed the {removed}." if removed else "No nightly run was scheduled, and no watcher.")
        return
    set_up = job.plan_schedule if only_print else job.install_schedule
    found = job.show_schedule(folder) if show else set_up(folder, at or "03:00", watch)
    for warning in ended_sources(IndexFolder(folder)) if found else ():
        warn(warning)
    if as_json:
        print_json({"schedule": found})
    elif found is None:
        say("No nightly run is scheduled, and no watcher. `survidx schedule` installs one.")
    elif only_print and found.files:
        for name, text in found.files.items():
            for line in (f"# {name}", *text.splitlines(), ""):
                say(line)
    elif found.installed:
        when = "At all times" if found.watch else f"Every day at {found.at}"
        say(f"{when}, {found.scheduler} runs: {shlex.join(found.command)}")
    elif found.scheduler == "other":
        say(found.notes[0])
        return
    for note in found.notes if found else ():
        warn(note, "note")
