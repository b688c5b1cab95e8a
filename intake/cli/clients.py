"""The commands that send pages to the service and read what it gives back."""

import json
import signal
import socket
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from intake.cli import common
from intake.cli.common import counted, echo, wait_for
from intake.errors import IntakeError

app = typer.Typer()

HOST = socket.gethostname()
Only = Annotated[
    list[str] | None, typer.Option(metavar="HEADER=VALUE", help="Only messages with this header.")
]


@app.command()
def send(
    paths: common.Paths,
    stream: common.Stream = HOST,
    batch: Annotated[str | None, typer.Option(help="Instead of a generated name.")] = None,
    duplex: common.Duplex = False,
    expected: common.Expected = None,
    meta: common.Meta = "{}",
) -> None:
    """Publish scans to the service."""
    settings = common.start()
    scan_run = common.scan_run_of(stream=stream, duplex=duplex, expected=expected, meta=meta)
    from intake.kafka.sending import new_batch_name, send_batches
    from intake.pages.folders import list_batch

    if batch and (len(paths) > 1 or len(batch) > 255):
        raise IntakeError("--batch names a single PATH, in 255 characters at most.")
    listings = [list_batch(path) for path in paths]
    if empty := [listing.root for listing in listings if not listing.files]:
        raise IntakeError(f"No pages were found in {empty[0]}. Nothing was sent.")
    batches = [(batch or new_batch_name(listing.name), listing) for listing in listings]
    with common.progress_bar("Sending", sum(len(listing.files) for listing in listings)) as advance:
        wait_for(send_batches(batches, scan_run, settings, advance))
    for name, listing in batches:
        skipped = f" ({counted(listing.skipped, 'system file')} skipped)" if listing.skipped else ""
        echo(f"Sent {counted(len(listing.files), 'file')} as batch {name}{skipped}")


@app.command()
def watch(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    stream: common.Stream = HOST,
    done: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where sent files go. Default: DIR/.sent")
    ] = None,
    settle: Annotated[
        float, typer.Option(min=0, help="Seconds that a file must stay unchanged.")
    ] = 2,
    quiet: Annotated[
        float, typer.Option(min=0, help="Seconds without a file that end a batch.")
    ] = 15,
    duplex: common.Duplex = False,
    meta: common.Meta = "{}",
) -> None:
    """Publish the scans that appear in a folder."""
    settings = common.start()
    scan_run = common.scan_run_of(stream=stream, duplex=duplex, meta=meta)
    from contextlib import closing, suppress

    from intake.kafka.arrivals import Arrivals
    from intake.kafka.hot_folder import HotFolder
    from intake.kafka.sending import sender

    if not folder.is_dir():
        raise IntakeError(f"{folder} is not a folder.")
    if done and done.resolve() == folder.resolve():
        raise IntakeError("--done can't be the watched folder itself.")

    async def work(hot_folder: HotFolder) -> None:
        async with sender(settings) as client:
            await hot_folder.watch(client)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(Arrivals(settings, settle)) as arrivals, suppress(KeyboardInterrupt):
        wait_for(work(HotFolder(folder, done or folder / ".sent", scan_run, arrivals, quiet)))


@app.command()
def tail(
    receipts: Annotated[
        bool, typer.Option("--receipts", help="Receipts instead of documents.")
    ] = False,
    new: Annotated[bool, typer.Option("--new", help="Only what comes from now on.")] = False,
    follow: Annotated[bool, typer.Option(help="Wait for more.")] = True,
) -> None:
    """Print the documents, one JSON object a line."""
    settings = common.start()
    from intake.kafka.reading_back import records, whole_value

    async def work() -> None:
        topic: Any = "batches" if receipts else "documents"
        async for record in records(settings, topic, follow=follow, only_new=new):
            sys.stdout.buffer.write(await whole_value(record, settings) + b"\n")
            sys.stdout.buffer.flush()

    wait_for(work())


@app.command()
def rejected(only: Only = None) -> None:
    """Print the headers of the messages that could not be placed, with their reasons."""
    settings = common.start()
    from intake.kafka import reading_back

    async def work() -> None:
        async for record in reading_back.rejected(settings, _pairs(only)):
            typer.echo(json.dumps(reading_back.texts_of(record)))

    wait_for(work())


@app.command()
def resend(
    only: Only = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="HEADER=VALUE", help="Change a header.")
    ] = None,
) -> None:
    """Send rejected messages again."""
    settings = common.start()
    from intake.kafka import reading_back

    if changes and not only:
        raise IntakeError("--set needs --only, or it would mix every rejected message together.")
    count = wait_for(reading_back.resend(settings, _pairs(only), _pairs(changes)))
    echo(f"Sent {counted(count, 'message')} again.")


def _pairs(options: list[str] | None) -> dict[str, str]:
    if wrong := [option for option in options or () if "=" not in option]:
        raise IntakeError(f"{wrong[0]!r} is not of the form HEADER=VALUE.")
    return dict(option.partition("=")[::2] for option in options or ())
