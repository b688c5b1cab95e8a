"""The command that serves the review page."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from intake.cli import common
from intake.cli.common import echo
from intake.cli.local import Fields

if TYPE_CHECKING:
    from intake.review.access import Access

app = typer.Typer()


@app.command()
def review(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="An output folder of run. Without it, the service."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8400,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    operator: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Print a link for this person. Default: your login."),
    ] = None,
    model: common.Model = None,
    fields: Fields = None,
) -> None:
    """Serve a web page for fixing doubtful documents."""
    settings = common.start(json_logs=folder is None, model=model, fields=fields)
    from intake.review.server import serve_review

    serve_review(folder, settings, (host, port), operator or [_login()], _announce)


def _login() -> str:
    import getpass

    try:
        return getpass.getuser()
    except KeyError, OSError:  # A container's user may have no name.
        return "operator"


def _announce(access: Access) -> None:
    if access.by_proxy:
        echo(f"Review is at {access.url}, behind the proxy.")
    else:
        links = access.link_login.build_links()
        echo("\n".join(f"Review as {name}: {link}" for name, link in links.items()))
