"""The `intake` command. Commands import what they need when they run, so --help is quick."""

import os
import signal
import stat
import sys
import threading

import typer

from intake.cli import clients, deletion, local, models, review, service
from intake.errors import IntakeError

app = typer.Typer(
    help="Scanned pages in, labelled documents out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They would print local variables: secrets and page text.
    rich_markup_mode=None,
)
for commands in (local, review, service, deletion, clients, models):
    app.add_typer(commands.app)


def _keep_interrupts(lost: sys.UnraisableHookArgs) -> None:
    """Python drops a Ctrl-C that lands in a finalizer, so it is sent again."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
    else:
        sys.__unraisablehook__(lost)


def main() -> None:
    # Only the bits for "other" are added, so that umask 002 still shares files with the group.
    os.umask(os.umask(0o077) | stat.S_IRWXO)
    sys.unraisablehook = _keep_interrupts
    try:
        app(prog_name="intake")
    except IntakeError as error:
        sys.exit(f"intake: {error}")
    except OSError as error:
        sys.exit(
            f"intake: {error.filename}: {error.strerror}." if error.filename else f"intake: {error}"
        )
