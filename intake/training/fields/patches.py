"""The patch augmentation (Shi, Kim and Chae 2023): print changes size while its box stays."""

from collections.abc import Iterable
from random import Random

from intake.geometry import Box, Grey
from intake.pages.resizing import resized


def with_scaled_patches(image: Grey, boxes: Iterable[Box], spread: float, chance: Random) -> Grey:
    """Each patch is scaled by a factor within 1 ± `spread`, about its top-left corner."""
    changed = image.copy()
    places = [(slice(box.top, box.bottom), slice(box.left, box.right)) for box in boxes]
    places = [place for place in places if image[place].size]
    for place in places:
        changed[place] = 255
    for down, across in places:
        patch, factor = image[down, across], chance.uniform(1 - spread, 1 + spread)
        height, width = (max(1, round(side * factor)) for side in patch.shape)
        room = changed[down.start :, across.start :][:height, :width]
        room[:] = resized(patch, (width, height))[: room.shape[0], : room.shape[1]]
    return changed
