from typing import Annotated

import typer
from typer import Argument, Option

import survidx
from survidx.cli import asking, options
from survidx.cli.output import print_json, print_table, say, warn, warn_of_unseen_footage
from survidx.render.text import clock_time, counted, length

lookout = typer.Typer()
Name = Annotated[str, Argument(help="The lookout's name, such as red-coat.")]


@lookout.callback(invoke_without_command=True)
def show(
    context: typer.Context,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """List, add or remove lookouts: somebody to be told about.

    \b
    Examples:
      survidx lookout add red-coat person.png
      survidx lookout add night --camera back --hours 22:00-06:00 --kind person
      survidx alerts
    """
    if options.has_subcommand(context, index, as_json):
        return
    found = survidx.lookouts(index=index)
    if as_json:
        print_json({"lookouts": found})
    elif found:
        rows = [(it.name, clock_time(it.added), _subject(it), _filters(it.where)) for it in found]
        print_table(("lookout", "added", "for", "only"), rows)
    else:
        say("There are no lookouts. `survidx lookout add` keeps one.")
    _warn(found)


@lookout.command()
@options.with_groups
def add(
    *,
    name: Name,
    images: asking.Images = None,
    clips: Annotated[
        list[str] | None, Option("--clip", metavar="ID", help="A clip of the person. May be repeated.")
    ] = None,
    who: asking.Who,
    filters: options.Filters,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Raise an alert for each likely visit in the footage that is indexed from now on.

    Show the person as for `survidx query`. With filters alone, every clip that passes them counts.

    \b
    Examples:
      survidx lookout add red-coat --clip k3f9a2
      survidx lookout add loitering --area gate --min-stay 2m --kind person
    """
    with asking.offering(as_json, None, index):
        corners, ids_at = who.pointed_out(images or [], index)
        added = survidx.add_lookout(
            name,
            images or [],
            clips=[*options.split_ids(clips), *ids_at],
            wearing=who.wearing,
            box=corners,
            from_camera=who.from_camera,
            where=filters.where,
            index=index,
        )
    if as_json:
        print_json({"lookouts": [added]})
    else:
        only = f" (only {_filters(added.where)})" * bool(_filters(added.where))
        say(f"Looking out for {added.name}{only} in what is indexed from now on. `survidx alerts` lists what it finds.")
    _warn([added])
    warn_of_unseen_footage(index)


@lookout.command()
def remove(
    name: Name, index: options.Index = None, as_json: options.Json = False, verbose: options.Verbose = False
) -> None:
    """Remove a lookout, with its pictures and its alerts.

    \b
    Example:
      survidx lookout remove red-coat
    """
    removed = survidx.remove_lookout(name, index=index)
    if as_json:
        print_json({"lookouts": [removed]})
    else:
        say(f"Removed {removed.name}, with its pictures and its alerts.")


def _warn(found: "list[survidx.Lookout]") -> None:
    for it in found:
        if it.trouble:
            warn(f"lookout {it.name}: {it.trouble}")
        for note in it.notes:
            warn(note, "note")


def _subject(it: "survidx.Lookout") -> str:
    if not it.is_of_person:
        return it.wearing or "any clip"
    counts = {"photo": it.photos, "clip": len(it.clips)}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count) or "nobody"


def _filters(where: "survidx.Filter") -> str:
    area = where.area if isinstance(where.area, str | None) else ",".join(f"{share:g}" for share in where.area)
    stay = length(where.min_stay) if isinstance(where.min_stay, int | float) else None
    times = [(end, f"{moment:%Y-%m-%d %H:%M}") for end in ("since", "until") if (moment := getattr(where, end))]
    others = {"kind": where.kind, "label": where.label, "area": area, "hours": where.hours, "min-stay": stay}
    given = [*(("camera", camera) for camera in where.cameras), *times, *others.items()]
    return ", ".join(f"{option} {value}" for option, value in given if value)
