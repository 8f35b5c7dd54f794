from typing import Annotated

import typer
from typer import Argument, Option

import survidx
from survidx.cli import options
from survidx.cli.output import print_json, print_table, say

areas = typer.Typer()
Name = Annotated[str, Argument(help="The area's name, such as till.")]


@areas.callback(invoke_without_command=True)
def show(
    context: typer.Context,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """List, add, remove or view the named areas that --area takes.

    \b
    Examples:
      survidx areas view shop --out shop.png
      survidx areas add till 0.6,0.7,0.2,0.2 --camera shop
      survidx clips --area till
    """
    if options.has_subcommand(context, index, as_json):
        return
    found = survidx.areas(index=index)
    if as_json:
        print_json({"areas": found})
    elif found:
        rows = [(area.name, area.camera, ",".join(f"{share:g}" for share in area.box)) for area in found]
        print_table(("area", "camera", "left,top,width,height"), rows)
    else:
        say("There are no areas. `survidx areas view` shows a camera's view, and `survidx areas add` keeps one.")


@areas.command()
def add(
    name: Name,
    box: Annotated[str, Argument(metavar="X,Y,W,H", help="Left, top, width and height as shares of the frame.")],
    camera: Annotated[str | None, Option("--camera", metavar="NAME", help="The camera whose view it is in.")] = None,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Keep an area under a name. Put it on the ground, where feet go.

    \b
    Example:
      survidx areas add till 0.6,0.7,0.2,0.2 --camera shop
    """
    area = survidx.add_area(name, box, camera=camera, index=index)
    if as_json:
        print_json({"areas": [area]})
    else:
        say(f"Kept {area.name} on {area.camera}. `survidx clips --area` with its name lists who went there.")


@areas.command()
def remove(
    name: Name, index: options.Index = None, as_json: options.Json = False, verbose: options.Verbose = False
) -> None:
    """Remove a named area. No clip changes.

    \b
    Example:
      survidx areas remove till
    """
    area = survidx.remove_area(name, index=index)
    if as_json:
        print_json({"areas": [area]})
    else:
        say(f"Removed {area.name} from {area.camera}.")


@areas.command()
def view(
    camera: Annotated[str, Argument(help="The camera.")],
    out: Annotated[str, Option("--out", metavar="FILE.png", help="The picture to write.")],
    area: Annotated[str | None, Option("--area", metavar="X,Y,W,H", help="Also draw this area, to try it.")] = None,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Draw a camera's view with its areas, where feet went, and rules from which to read shares.

    \b
    Example:
      survidx areas view shop --area 0.6,0.7,0.2,0.2 --out shop.png
    """
    from survidx.jobs.areas import write_view

    drawn = write_view(out, camera, area, index=index)
    if as_json:
        print_json({"areas": drawn})
    else:
        say(f"Wrote {out}. Its thin blue lines are where the latest clips' feet went.")
