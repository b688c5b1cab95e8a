"""Keeps the highest revision of each document: python consumer.py BROKER DATABASE"""

import json
import sqlite3
import sys

from confluent_kafka import Consumer

KEEP_IF_NEWER = """
    INSERT INTO documents VALUES (:id, :revision, :status, :body)
    ON CONFLICT (id) DO UPDATE SET revision = :revision, status = :status, body = :body
    WHERE :revision > revision
"""

broker, path = sys.argv[1:]
database = sqlite3.connect(path)
database.execute("CREATE TABLE IF NOT EXISTS documents (id PRIMARY KEY, revision, status, body)")
consumer = Consumer(
    {
        "bootstrap.servers": broker,
        "group.id": "case-management",
        "auto.offset.reset": "earliest",
        "enable.auto.offset.store": False,
    }
)
consumer.subscribe(["intake.documents"])
while True:
    message = consumer.poll(1)
    if message is None or message.error():
        continue
    document = json.loads(message.value())
    with database:
        is_new = database.execute(KEEP_IF_NEWER, document | {"body": message.value()}).rowcount
    if is_new:
        print(document["id"], document["revision"], document["status"], document["class"])
    consumer.store_offsets(message)  # Only now may the offset be committed.
