"""Open batches in Redis. Redis only stores: no rule of assembly is written here."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Literal
from urllib.parse import urlsplit

from redis import RedisError, WatchError
from redis.asyncio import Redis
from redis.asyncio.client import Pipeline
from redis.exceptions import LockError

from intake.assembly.state import Progress
from intake.contract import InBatch, Message
from intake.errors import IntakeError
from intake.service.records import PROGRESS
from intake.settings import Settings

LOCK_TIMEOUT_SECONDS = 20
LOCK_POLL_SECONDS = 0.1


class FencedError(Exception):
    """Redis no longer holds what this process last wrote: another owner wrote, or it lost data."""


class Head(Message):
    """How far a partition of `intake.readings` is applied. Each write has a new fence."""

    format_version: Literal[1] = 1
    next_offset: int
    fence: str


class OpenBatch(InBatch):
    version: int
    first_offset: int  # Where a replay must begin to rebuild it.
    changed_at: float


@asynccontextmanager
async def redis_state(settings: Settings) -> AsyncIterator[RedisState]:
    url, place = settings.redis_url.get_secret_value(), "INTAKE_REDIS_URL"
    try:
        client = Redis.from_url(url, socket_timeout=30, socket_connect_timeout=5)
        place = urlsplit(url).netloc.rpartition("@")[2] or place
        memory = await client.info("memory")
    except ValueError:
        raise IntakeError("INTAKE_REDIS_URL is not a redis://, rediss:// or unix:// URL.") from None
    except RedisError as error:
        raise IntakeError(
            f"Can't connect to Redis at {place} ({type(error).__name__}). Check INTAKE_REDIS_URL."
        ) from None
    async with client:
        if memory.get("maxmemory") and memory.get("maxmemory_policy", "").startswith("allkeys"):
            raise IntakeError(
                "Redis may evict open batches. Set its maxmemory-policy to noeviction."
            )
        yield RedisState(client, settings.topic_prefix)


class RedisState:
    def __init__(self, client: Redis, prefix: str) -> None:
        self._client, self._prefix = client, prefix

    def _key(self, kind: str, name: int | str) -> str:
        return f"{self._prefix}:{kind}:{name}"

    @asynccontextmanager
    async def hold_lock(self, name: str) -> AsyncIterator[Callable[[], Awaitable[object]]]:
        """Exclude other processes. Yields a function that renews the lock or raises LockError.

        redis-py's Lock runs Lua scripts, which the Redis user may not be permitted to run.
        """
        key, token = self._key("lock", name), secrets.token_hex(8).encode()

        async def set_expiry(seconds: int = LOCK_TIMEOUT_SECONDS) -> None:
            async def expire_if_owned(pipeline: Pipeline) -> None:
                if await pipeline.get(key) != token:
                    raise LockError(f"The lock {key} expired.")
                pipeline.multi()
                pipeline.expire(key, seconds)

            await self._client.transaction(expire_if_owned, key)

        async def renew_periodically() -> None:
            with suppress(RedisError):  # The caller's own renewal raises it.
                while await asyncio.sleep(LOCK_TIMEOUT_SECONDS / 10, True):
                    await set_expiry()

        while not await self._client.set(key, token, ex=LOCK_TIMEOUT_SECONDS, nx=True):
            await asyncio.sleep(LOCK_POLL_SECONDS)
        renewal = asyncio.create_task(renew_periodically())
        try:
            yield set_expiry
        finally:
            renewal.cancel()
            with suppress(RedisError):  # The lock then expires after LOCK_TIMEOUT_SECONDS.
                await set_expiry(0)

    async def head(self, partition: int) -> Head | None:
        return _parsed(await self._client.get(self._key("head", partition)))

    async def open_batches(self, partition: int) -> tuple[Head | None, dict[str, OpenBatch]]:
        head, entries = await self._with_head(partition, self._key("open", partition))
        return head, {k.decode(): OpenBatch.model_validate_json(v) for k, v in entries.items()}

    async def is_open(self, batch_key: str) -> bool:
        return bool(await self._client.exists(self._key("batch", batch_key)))

    async def progress(self, batch_key: str) -> Progress | None:
        found = await self._client.hget(self._key("batch", batch_key), PROGRESS)
        return Progress.model_validate_json(found) if found else None

    async def records(
        self, partition: int, batch_key: str
    ) -> tuple[Head | None, dict[bytes, bytes]]:
        return await self._with_head(partition, self._key("batch", batch_key))

    async def _with_head(self, partition: int, key: str) -> tuple[Head | None, dict[bytes, bytes]]:
        pipeline = self._client.pipeline()
        pipeline.get(self._key("head", partition))
        pipeline.hgetall(key)
        head, entries = await pipeline.execute()
        return _parsed(head), entries

    async def write(
        self,
        partition: int,
        head: Head | None,
        next_offset: int,
        changes: Mapping[str, tuple[OpenBatch, Mapping[bytes, bytes | None]] | None],
    ) -> Head:
        """All or nothing, and only over `head`. A batch whose change is None is removed."""
        head_key, index = self._key("head", partition), self._key("open", partition)
        written = Head(next_offset=next_offset, fence=secrets.token_hex(8))
        async with self._client.pipeline() as pipeline:
            await pipeline.watch(head_key)
            if _parsed(await pipeline.get(head_key)) != head:
                raise FencedError
            pipeline.multi()
            pipeline.set(head_key, written.encoded())
            for batch_key, change in changes.items():
                key = self._key("batch", batch_key)
                if change is None:
                    pipeline.unlink(key)
                    pipeline.hdel(index, batch_key)
                    continue
                entry, records = change
                pipeline.hset(index, batch_key, entry.encoded())
                pipeline.hset(
                    key, mapping={name: value for name, value in records.items() if value}
                )
                if removed := [name for name, value in records.items() if not value]:
                    pipeline.hdel(key, *removed)
            try:
                await pipeline.execute()
            except WatchError:
                raise FencedError from None
        return written

    async def remove_batches(self, partition: int, batch_keys: Collection[str]) -> None:
        while True:
            head, open_batches = await self.open_batches(partition)
            if not head or not (removed := open_batches.keys() & batch_keys):
                return
            with suppress(FencedError):
                await self.write(partition, head, head.next_offset, dict.fromkeys(removed))

    async def reset_partition(self, partition: int, batch_keys: Collection[str]) -> None:
        """Delete the partition's state and that of `batch_keys`, so that the log is replayed."""
        keys = [self._key("head", partition), self._key("open", partition)]
        await self._client.unlink(*keys, *(self._key("batch", key) for key in batch_keys))


def _parsed(head: bytes | str | None) -> Head | None:
    return Head.model_validate_json(head) if head else None
