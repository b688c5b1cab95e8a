"""Publishes files as one batch: python publisher.py BROKER SCANNER FILE..."""

import sys
import uuid
from pathlib import Path

from confluent_kafka import KafkaException, Producer


def check(error, message):
    if error:
        raise KafkaException(error)


broker, scanner, *files = sys.argv[1:]
producer = Producer({"bootstrap.servers": broker, "acks": "all"})
batch = uuid.uuid4().hex
for seq, file in enumerate(map(Path, files), 1):
    headers = {"stream": scanner, "batch": batch, "seq": str(seq), "source": file.name}
    if seq == len(files):
        headers["last"] = "true"
    producer.produce("intake.pages", file.read_bytes(), headers=headers, on_delivery=check)
producer.flush()
print(batch)
