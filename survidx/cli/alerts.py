from typing import Annotated, Literal

import typer
from typer import Argument, Option

import survidx
from survidx.cli import options
from survidx.cli.output import print_alerts, print_json, say, warn, warn_of_unseen_footage
from survidx.errors import SurvidxError

alerts = typer.Typer()
Number = Annotated[int, Argument(metavar="N", help="The alert's number.")]


@alerts.callback(invoke_without_command=True)
def show(
    context: typer.Context,
    lookout: Annotated[str | None, Option("--lookout", metavar="NAME", help="Only this lookout's alerts.")] = None,
    last: Annotated[int, Option("--last", metavar="N", help="How many of the newest to list.")] = 50,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """List what the lookouts have found, say whether it was right, or test the sending.

    \b
    Examples:
      survidx alerts --lookout red-coat
      survidx alerts same 12
    """
    from survidx.jobs.common.alerting import alerting_warnings
    from survidx.store.folder import IndexFolder

    if options.has_subcommand(context, index, as_json, lookout):
        return
    found = survidx.alerts(lookout, last=last + (last > 0), index=index)
    if as_json:
        print_json({"alerts": found[-last:]})
    elif found:
        print_alerts(found[-last:])
    else:
        say("There are no alerts. `survidx lookout` lists what is looked out for.")
    if len(found) > last:
        warn("there are older alerts; a larger --last lists them", "note")
    for warning in alerting_warnings(IndexFolder.at(index)):
        warn(warning)
    warn_of_unseen_footage(index)


@alerts.command()
def same(
    number: Number, index: options.Index = None, as_json: options.Json = False, verbose: options.Verbose = False
) -> None:
    """The alert shows the lookout's person. Its clip joins the lookout, and that is taught.

    \b
    Example:
      survidx alerts same 12
    """
    _answer(number, "same", index, as_json)


@alerts.command("not")
def not_same(
    number: Number, index: options.Index = None, as_json: options.Json = False, verbose: options.Verbose = False
) -> None:
    """The alert shows somebody else, and that is taught.

    \b
    Example:
      survidx alerts not 12
    """
    _answer(number, "not", index, as_json)


@alerts.command()
def undo(
    number: Number, index: options.Index = None, as_json: options.Json = False, verbose: options.Verbose = False
) -> None:
    """Take back what was said of an alert.

    \b
    Example:
      survidx alerts undo 12
    """
    _answer(number, None, index, as_json)


@alerts.command()
def test(index: options.Index = None, as_json: options.Json = False, verbose: options.Verbose = False) -> None:
    """Send a test message to each target under `notify` in the settings.

    \b
    Example:
      survidx alerts test
    """
    causes = survidx.send_test_alert(index=index)
    if as_json:
        print_json({"targets": causes})
    else:
        for target, cause in causes.items():
            say(f"{target}: {f'not sent, as {cause}' if cause else 'sent'}")
    if failed := [target for target, cause in causes.items() if cause]:
        raise SurvidxError(
            f"{', '.join(failed)}: the test failed; mend the cause above, or the address in the settings"
        )


def _answer(number: int, verdict: Literal["same", "not"] | None, index: str | None, as_json: bool) -> None:
    alert = survidx.answer_alert(number, verdict, index=index)
    if as_json:
        print_json({"alerts": [alert]})
    elif verdict:
        told = f"is {alert.lookout}" if verdict == "same" else f"is not {alert.lookout}"
        say(f"Alert {number} {told}. To take that back: survidx alerts undo {number}")
    else:
        say(f"Alert {number} has no verdict now.")
