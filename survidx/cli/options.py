"""Options that several commands share, so that each has one name and one meaning."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, NamedTuple

from typer import Context, Option

import survidx
from survidx.cli.log import show_log
from survidx.errors import UsageError
from survidx.records import Kind, Label

Index = Annotated[
    str | None,
    Option("--index", metavar="DIR", help="The index folder. Default: $SURVIDX_INDEX, else your data folder."),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Verbose = Annotated[bool, Option("--verbose", callback=show_log, help="Show the log on stderr.")]

Since = Annotated[
    str | None,
    Option("--since", metavar="TIME", help="Nothing earlier: 2026-03-01, '2026-03-01 14:30', yesterday or 3h."),
]
Until = Annotated[
    str | None,
    Option("--until", metavar="TIME", help="Nothing later. A bare day includes that day; a bare time follows --since."),
]
Sheet = Annotated[str | None, Option("--sheet", metavar="FILE.png", help="Also draw the result as a picture.")]

Workers = Annotated[int | None, Option("--workers", metavar="N", help="Decode on at most N cores. Default: all.")]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Decode on the workers of this Dask scheduler.")
]
Wait = Annotated[bool, Option("--wait", help="If another run is writing the index, wait for it.")]


class Filters(NamedTuple):
    """The options that choose among the clips, in the order of `Filter`'s fields."""

    cameras: Annotated[
        list[str] | None, Option("--camera", metavar="NAME", help="Only clips from this camera. May be repeated.")
    ] = None
    since: Since = None
    until: Until = None
    kind: Annotated[Kind | None, Option("--kind", help="Only clips that look like people, or only the others.")] = None
    label: Annotated[
        Label | None,
        Option("--label", help="Only clips with this label. A group is people who could not be told apart."),
    ] = None
    area: Annotated[
        str | None,
        Option(
            "--area",
            metavar="NAME|X,Y,W,H",
            help="Only clips whose feet entered this area: a name from `survidx areas`, or shares of one --camera's "
            "frame.",
        ),
    ] = None
    hours: Annotated[
        str | None, Option("--hours", metavar="FROM-TO", help="Only this time of day, on any day: 22:00-06:00.")
    ] = None
    min_stay: Annotated[
        str | None,
        Option("--min-stay", metavar="LENGTH", help="Only clips this long in the --area, or else in view: 30s, 2m."),
    ] = None

    @property
    def where(self) -> "survidx.Filter":
        return survidx.Filter(self.cameras or (), *self[1:])


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a named tuple of options, such as `Filters`, as one parameter. Typer sees its fields."""
    groups = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if hasattr(parameter.annotation, "_fields"):
            groups[name] = parameter.annotation
            flat += inspect.signature(parameter.annotation).parameters.values()
        else:
            flat.append(parameter)

    @wraps(command)
    def gathered(**given: Any) -> None:
        filled = {name: group._make(map(given.pop, group._fields)) for name, group in groups.items()}
        command(**filled, **given)

    gathered.__signature__ = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])  # type: ignore[attr-defined]
    return gathered


def has_subcommand(context: Context, *own_options: object) -> bool:
    """Whether a subcommand runs in place of this command, whose own options would be lost and so are refused."""
    if context.invoked_subcommand and any(own_options):
        raise UsageError(f"put the options after `{context.info_name} {context.invoked_subcommand}`")
    return bool(context.invoked_subcommand)


def split_ids(typed: list[str] | None) -> list[str]:
    """The clip ids in repeated options, each of which may hold several, separated by commas or spaces."""
    return [clip_id for text in typed or () for clip_id in text.replace(",", " ").split() or [text]]
