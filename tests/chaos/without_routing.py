"""The `intake` command as in 0.3.0: assemble applies each event on the partition it arrives on."""

from types import SimpleNamespace
from unittest.mock import ANY

from intake.cli import main
from intake.service.router import Router


async def get_permissive_table(*_):
    return SimpleNamespace(generation=0, get_partition=lambda batch_key: ANY)


if __name__ == "__main__":
    Router.get_table = Router.adopt_partition_count = get_permissive_table
    main()
