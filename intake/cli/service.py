"""The commands that run and look after the service."""

import json
import os
import uuid
from enum import StrEnum, auto
from typing import Annotated

import typer

from intake.cli import common
from intake.cli.common import counted, echo, wait_for
from intake.errors import IntakeError

app = typer.Typer()

DEFAULT_PARTITION_COUNT = 12
GAP_LINE = (
    "Retention deleted offsets {first_offset} to {last_offset} of {topic} partition {partition}, "
    "which {role} still needed."
)


class RoleOption(StrEnum):
    read = auto()
    assemble = auto()
    publish = auto()
    all = auto()


@app.command()
def serve(
    role_options: Annotated[
        list[RoleOption] | None,
        typer.Option(
            "--role",
            metavar=f"<{'|'.join(RoleOption)}>",
            help="Repeat it to run several roles. Default: all.",
        ),
    ] = None,
    model: common.Model = None,
    workers: common.Workers = None,
    device: common.Device = None,
) -> None:
    """Run the service."""
    settings = common.start(json_logs=True, model=model, workers=workers, device=device)
    import asyncio
    import traceback

    from intake.kafka.topics import INPUT_OF
    from intake.service.serve import serve as serve_roles

    requested = set(role_options or [RoleOption.all])
    roles = [role for role in INPUT_OF if requested & {role, RoleOption.all}]
    status = 1
    try:
        asyncio.new_event_loop().run_until_complete(serve_roles(settings, roles))
        status = 0
    except IntakeError as error:
        typer.echo(f"intake: {error}", err=True)
    except Exception as error:  # Without its message, which might quote a page.
        traceback.print_tb(error.__traceback__)
        typer.echo(f"intake: stopped by {type(error).__module__}.{type(error).__name__}.", err=True)
    os._exit(status)  # A thread that is stuck on a server must not keep the process alive.


@app.command()
def topics(
    partitions: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="The maximum process count of a role. The roles' existing topics grow to it. "
            f"Default: {DEFAULT_PARTITION_COUNT} for new topics.",
        ),
    ] = None,
    days: Annotated[int, typer.Option(min=1, help="How long Kafka keeps messages.")] = 14,
) -> None:
    """Create the topics that don't exist yet, and the store if INTAKE_STORE_URL is set."""
    settings = common.start()
    from intake.kafka.topics import create_topics, grow_topics
    from intake.store import Store

    created = wait_for(create_topics(settings, partitions or DEFAULT_PARTITION_COUNT, days))
    existing = [name for name, is_new in created.items() if not is_new]
    grown = wait_for(grow_topics(settings, existing, partitions)) if partitions else {}
    for name, is_new in created.items():
        if name in grown:
            echo(f"{name}: grown from {grown[name]} to {partitions} partitions")
        else:
            echo(f"{name}: {'created' if is_new else 'exists'}")
    if "store_url" in settings.model_fields_set:
        Store.shared(settings.store_url, create=True)


@app.command()
def status(as_json: Annotated[bool, typer.Option("--json")] = False) -> None:
    """Show each role's backlog, the open batches, and messages lost to retention."""
    settings = common.start()
    from intake.service.status import status as find_status

    found = wait_for(find_status(settings))
    lines = ["Backlog: " + ", ".join(f"{role} {lag}" for role, lag in found["lag"].items())]
    lines += [
        "{stream} {batch}: {pages} pages, idle {idle_seconds} s, waiting for {waiting_for}".format(
            **b
        )
        for b in found["open_batches"]
    ] or ["No batch is open."]
    lines += [
        f"{role} has {counted(count, 'unprocessed message')} older than half of Kafka's retention."
        for role, count in found["expiring_messages"].items()
        if count
    ]
    if gaps := found["retention_gaps"]:
        lines += [*map(GAP_LINE.format_map, gaps), "After recovery, run: intake acknowledge"]
    if found["store_error"]:
        lines.append(f"Recorded retention gaps can't be listed. {found['store_error']}")
    echo(json.dumps(found) if as_json else "\n".join(lines))


@app.command("acknowledge")
def acknowledge_retention_gaps() -> None:
    """Clear the retention gaps that the roles have recorded from status and from the alert."""
    settings = common.start()
    from intake.service.retention_gaps import acknowledge_gaps
    from intake.store import Store

    gaps = acknowledge_gaps(Store.shared(settings.store_url))
    for gap in gaps:
        echo(GAP_LINE.format_map(dict(gap)))
    echo(f"Acknowledged {counted(len(gaps), 'retention gap')}.")


@app.command("republish")
def request_republish() -> None:
    """Have the publish role send each archived batch that has a result that never went out."""
    settings = common.start()
    from intake.service.republish import request_full_republish
    from intake.store import Store

    request_full_republish(uuid.uuid4().hex, Store.shared(settings.store_url))
    echo("Requested. The publish role logs each batch that it republishes.")
