from typing import Annotated

from typer import Argument, Option

import survidx
from survidx.cli import options
from survidx.cli.output import report
from survidx.cli.progress import progress


def ingest(
    paths: Annotated[list[str], Argument(metavar="PATH", help="Videos, or folders of them.")],
    camera: Annotated[
        str | None, Option("--camera", metavar="NAME", help="Their camera. Default: told from file and folder names.")
    ] = None,
    timezone: Annotated[
        str | None,
        Option("--timezone", metavar="ZONE", help="The recorder's, such as Europe/Berlin. Default: this machine's."),
    ] = None,
    crops: Annotated[bool, Option("--crops", help="They are pictures of people, laid out camera/clip/*.jpg.")] = False,
    thorough: Annotated[
        bool, Option("--thorough", help="Decode every frame, also where keyframes show nobody.")
    ] = False,
    neural: Annotated[
        bool | None,
        Option(
            "--neural/--no-neural",
            help="Find and compare people by neural networks, in all sources from now on. Downloads 269 MB once.",
            show_default=False,
        ),
    ] = None,
    since: options.Since = None,
    until: options.Until = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    wait: options.Wait = False,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Index footage, newest first, and remember it for reindex.

    \b
    Example:
      survidx ingest /mnt/recorder --timezone Europe/Berlin --since 7d
    """
    with progress() as on_progress:
        summary = survidx.ingest(
            paths,
            camera=camera,
            timezone=timezone,
            crops=crops,
            thorough=thorough,
            neural=neural,
            since=since,
            until=until,
            workers=workers,
            scheduler=scheduler,
            wait=wait,
            index=index,
            on_progress=on_progress,
        )
    report(summary, as_json)
