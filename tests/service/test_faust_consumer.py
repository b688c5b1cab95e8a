"""Faust's bookkeeping in a process that commits its own offsets."""

import sys

PRINT_TRACKED_OFFSETS = """
from intake.cli import main
from intake.service.faust_consumer import CarefulConsumer

async def print_tracked_offsets(consumer):
    print("tracked offsets:", sum(map(len, consumer._acked.values())), flush=True)

CarefulConsumer.leave_group = print_tracked_offsets
main()
"""


def test_consumer_after_committed_messages_keeps_none_of_their_offsets(deploy):
    cluster = deploy(partitions=1)
    command = [sys.executable, "-c", PRINT_TRACKED_OFFSETS]
    process = cluster.start("serve", "--role", "publish", command=command)
    for _ in range(5):
        cluster.publish(b"rejected as not_ours", "assembled")
    cluster.settle("publish")
    cluster.stop(process)
    assert "tracked offsets: 0\n" in process.log.read_text()
