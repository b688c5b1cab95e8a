import signal
import stat
import sys
import time

import pytest

from tests.support.cards import cards, numbered, tiff


def pages_of(service, stream):
    documents = [document for document in service.current() if document["stream"] == stream]
    return [page for document in documents for page in document["pages"]]


def closed(service, stream):
    """The stream's complete receipts, with their documents in hand."""
    receipts = [r for r in service.values("batches") if r["stream"] == stream and r["complete"]]
    return [service.receipt(receipt["batch"], receipt["revision"]) for receipt in receipts]


def test_a_file_is_sent_only_when_it_is_whole_and_later_ones_wait(service, tmp_path):
    watcher = service.start("watch", tmp_path, "--stream", "slow", "--settle", 0.2, "--quiet", 1)
    first, second, third = numbered(3)
    first.convert("L").save(tmp_path / ".whole.jpg")
    content = (tmp_path / ".whole.jpg").read_bytes()
    (tmp_path / "page1.jpg").write_bytes(content[: len(content) // 2])
    with (tmp_path / "page2.tif").open("wb") as growing:
        growing.write(tiff(second))
        growing.flush()
        time.sleep(3)
        (tmp_path / "page1.jpg").write_bytes(content)
        service.wait_for(lambda: not (tmp_path / "page1.jpg").exists())
        time.sleep(1.5)
        assert (tmp_path / "page2.tif").exists()
        growing.seek(0)
        growing.write(tiff(second, third))

    (receipt,) = service.wait_for(lambda: closed(service, "slow"))
    assert (receipt["received"], receipt["unreadable"]) == (3, 0)
    assert [page["source"] for page in pages_of(service, "slow")] == [
        "page1.jpg",
        *["page2.tif"] * 2,
    ]
    assert {path.name for path in tmp_path.glob(".sent/*/*")} == {"page1.jpg", "page2.tif"}
    assert "Another intake watch" in service.intake("watch", tmp_path, status=1).stderr
    watcher.terminate()
    assert watcher.wait(30) == 0


def test_a_restart_loses_and_repeats_nothing(service, kafka, tmp_path):
    def watch():
        return service.start("watch", tmp_path, "--stream", "crashing", "--settle", 0, "--quiet", 4)

    def drop(numbers):
        for number in numbers:
            (tmp_path / ".new").write_bytes(pages[number - 1])
            (tmp_path / ".new").rename(tmp_path / f"{number}.tif")

    pages, watcher = cards(*[1] * 30), watch()
    drop([1])
    service.wait_for(lambda: not (tmp_path / "1.tif").exists())
    with kafka.paused():
        drop([2])
        time.sleep(2)
        assert (tmp_path / "2.tif").exists()
        service.kill(watcher)
    drop(range(3, 31))
    watcher = watch()
    service.wait_for(lambda: not (tmp_path / "5.tif").exists())
    service.signal(watcher, signal.SIGKILL)
    watcher.wait()
    watcher = watch()

    service.wait_for(lambda: sum(r["received"] for r in closed(service, "crashing")) >= 30)
    service.kill(watcher)
    sources = [page["source"] for page in pages_of(service, "crashing")]
    assert sorted(sources) == sorted(f"{number}.tif" for number in range(1, 31))
    assert not service.rejections(stream="crashing")


@pytest.mark.parametrize(
    ("timeout_name", "is_growing"),
    [("IDLE_TIMEOUT_SECONDS", False), ("TRANSFER_TIMEOUT_SECONDS", True)],
)
def test_watch_stalled_temporary_file_is_reported_and_sent_only_after_rename(
    service, tmp_path, timeout_name, is_growing
):
    """The command runs with its timeouts shortened to a second."""
    program = (
        "from intake.kafka import arrivals, temporary_files; from intake.cli import main; "
        f"arrivals.PATIENCE_SECONDS = 0; temporary_files.{timeout_name} = 1; main()"
    )
    names = ["1.tif.part", "2.TMP", "3.Partial", "4.filepart", "5.CRDOWNLOAD", "6.tif"]
    for name, content in zip(names, cards(*[1] * len(names)), strict=True):
        (tmp_path / name).write_bytes(content)
        (tmp_path / name).chmod(0o644)
    options = "--stream", timeout_name, "--settle", 0, "--quiet", 0
    watcher = service.start("watch", tmp_path, *options, command=(sys.executable, "-c", program))

    def has_closed_batches(count):
        if is_growing:
            (tmp_path / "2.TMP").touch()
        return len(closed(service, timeout_name)) == count

    service.wait_for(lambda: has_closed_batches(1))
    assert [page["source"] for page in pages_of(service, timeout_name)] == ["6.tif"]
    (tmp_path / "1.tif.part").rename(tmp_path / "1.tif")
    service.wait_for(lambda: has_closed_batches(2))
    service.kill(watcher)
    assert {page["source"] for page in pages_of(service, timeout_name)} == {"1.tif", "6.tif"}
    before_first_send, _, after_first_send = watcher.log.read_text().partition("seq=1")
    assert [before_first_send.count(name) for name in names[:-1]] == [1] * 5
    assert "has stalled" not in after_first_send
    created_paths = [*tmp_path.glob(".sent/**"), *tmp_path.glob(".intake/**")]
    assert len(created_paths) >= 8
    assert not [path for path in created_paths if path.stat().st_mode & stat.S_IRWXO]
