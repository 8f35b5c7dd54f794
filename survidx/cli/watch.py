import sys
import time
from contextlib import closing, suppress
from typing import Annotated

from typer import Option

import survidx
from survidx.cli import options
from survidx.cli.output import print_alerts, print_json, say, warn
from survidx.cli.progress import ProgressLog


def watch(
    every: Annotated[float, Option(metavar="SECONDS", help="The longest wait between looks at the disks.")] = 20,
    workers: options.Workers = None,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Index footage as the recorder writes it, and raise the lookouts' alerts, until stopped.

    \b
    Example:
      survidx watch
    """
    events = survidx.watch(every_s=every, workers=workers, index=index, on_progress=ProgressLog())
    with suppress(KeyboardInterrupt), closing(events):
        for event in events:
            if event.event == "warning":
                warn(event.warning)
            elif as_json:
                about = (
                    {"lookout": event.alert.lookout, "match": event.alert.match, "number": event.alert.number}
                    if event.alert
                    else {}
                )
                print_json({"event": event.event, **about})
            elif event.alert:
                print_alerts([event.alert])
            else:
                told = "Caught up, and watching. Ctrl-C stops it." if event.event == "ready" else "Took in new footage."
                say(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {told}")
            sys.stdout.flush()
