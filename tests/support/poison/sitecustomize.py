"""On PYTHONPATH, this makes the image decoder die or hang on files that tell it to."""

import os
import signal
import time

from PIL import Image

real_open = Image.open


def poisoned_open(stream, *arguments, **options):
    command = stream.peek(5) if hasattr(stream, "peek") else b""
    if command.startswith(b"abort"):
        os.kill(os.getpid(), signal.SIGKILL)
    if command.startswith(b"hang"):
        time.sleep(3600)
    return real_open(stream, *arguments, **options)


Image.open = poisoned_open
