import os
from typing import Annotated, Any

import typer
from typer import Option

import survidx
from survidx.cli import asking, options
from survidx.cli.output import FOOTAGE_LOST, explain_guesses, print_json, print_table, say, short_path, warn
from survidx.cli.progress import progress
from survidx.errors import SurvidxError, UsageError
from survidx.render.text import clock_time, counted, start_time


@options.with_groups
def export(
    *,
    out: Annotated[str, Option("--out", metavar="DIR|FILE.zip", help="A new folder, or one archive.")],
    images: asking.Images = None,
    clips: Annotated[
        list[str] | None, Option("--clip", metavar="ID", help="A clip to export. May be repeated.")
    ] = None,
    matches: Annotated[bool, Option("--matches", help="With --clip: also export that person's matches.")] = False,
    who: asking.Who,
    top: Annotated[
        int | None, Option("--top", metavar="N", help="The first N matches. Default: the likely ones.")
    ] = None,
    filters: options.Filters,
    method: asking.Ranking = "blend",
    span: Annotated[
        bool, Option("--span", help="All the footage from --since to --until, whether or not it has clips.")
    ] = False,
    case: Annotated[str, Option("--case", metavar="TEXT", help="A case reference for the report.")] = "",
    note: Annotated[str, Option("--note", metavar="TEXT", help="A note for the report.")] = "",
    no_outline: Annotated[bool, Option("--no-outline", help="Draw nothing on the videos.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export of that name.")] = False,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Save video excerpts, a report and checksums to hand over.

    Choose clips by id or by the filters, or name a person as for `query` to export their matches.
    With --span, export a stretch of time.

    \b
    Examples:
      survidx export person.png --since yesterday --out parcel.zip
      survidx export --clip k3f9a2 --clip p07d4e --out parcel
      survidx export --camera porch --since '2026-03-02 14:00' --until '2026-03-02 15:00' --out porch
      survidx export --span --camera till --since '2026-03-02 14:00' --until '2026-03-02 14:10' --case 26/41 --out till
    """
    ids, where = options.split_ids(clips), filters.where
    is_query = matches or images or top is not None or who != asking.Who()
    with asking.offering(as_json, None, index):
        corners, ids_at = who.pointed_out(images or [], index)
    ids += ids_at
    with asking.offering(as_json, None, index), progress() as show:
        shared: dict[str, Any] = {
            "case": case,
            "note": note,
            "overwrite": overwrite,
            "index": index,
            "on_progress": show,
        }
        if span:
            since, until = filters.since, filters.until
            if is_query or ids or not since or not until or where != survidx.Filter(where.cameras, since, until):
                raise UsageError("--span takes --since and --until, and of the other choices only --camera")
            done = survidx.export_span(where.cameras, since, until, out, **shared)
        elif is_query:
            done = survidx.export_matches(
                images or [],
                out=out,
                clips=ids,
                wearing=who.wearing,
                box=corners,
                from_camera=who.from_camera,
                where=where,
                method=method,
                top=top,
                outline=not no_outline,
                **shared,
            )
        else:
            done = survidx.export(_chosen(ids, where, index), out, outline=not no_outline, **shared)
    if as_json:
        print_json(done)
    else:
        _print(done)
    for remark in done.notes:
        warn(remark, "note")
    missing = dict.fromkeys(cause for exhibit in done.exhibits + done.spans for cause in exhibit.missing)
    for cause in missing:
        warn(cause)
    if missing:
        raise typer.Exit(FOOTAGE_LOST)


def _chosen(ids: list[str], where: "survidx.Filter", index: str | None) -> list[str]:
    is_filtered = where != survidx.Filter()
    if ids and is_filtered:
        raise UsageError("choose clips by --clip or by filters, not both; to filter a clip's matches, add --matches")
    if not ids and not is_filtered:
        raise UsageError("say what to export: --clip ID, a filter such as --since, or a person as for `survidx query`")
    if not (chosen := ids or [clip.id for clip in survidx.clips(where=where, index=index)]):
        raise SurvidxError(
            "no clip passes these filters, so nothing was exported; to export the time itself, add --span"
        )
    return chosen


def _print(done: "survidx.Export") -> None:
    rows = []
    for number, exhibit in enumerate(done.exhibits, 1):
        clip = exhibit.clip
        holds = ("part of the video" if exhibit.missing else "video") if exhibit.excerpt else "pictures only"
        score = f"{clip.score:.2f}" if isinstance(clip, survidx.Match) else "-"
        rows.append((number, start_time(clip), clip.camera, score, clip.id, holds))
    for number, span in enumerate(done.spans, 1):
        holds = ("part of the video" if span.missing else "video") if span.excerpt else "nothing"
        time = "~" * span.view.time_is_guessed + clock_time(span.view.start)
        rows.append((number, time, span.view.camera, "-", "-", holds))
    print_table(("", "time", "camera", "score", "id", "holds"), rows)
    how = "Open" if os.path.isdir(done.path) else "Unpack it, and open"
    what = counted(len(rows), "span" if done.spans else "clip")
    say(f"Exported {what} to {short_path(done.path)}. {how} report.html there.")
    explain_guesses([exhibit.clip for exhibit in done.exhibits])
    if any(span.view.time_is_guessed for span in done.spans):
        warn("a time marked ~ is a guess from files' dates, so this may be footage of another time", "note")
