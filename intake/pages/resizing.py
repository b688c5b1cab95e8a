"""Scales a page quickly."""

import cv2

from intake.geometry import Grey


def with_pixels(page: Grey, most: int) -> tuple[int, int]:
    """The width and height of the page's shape with at most so many pixels."""
    scale = min(1, (most / page.size) ** 0.5)
    return max(1, round(page.shape[1] * scale)), max(1, round(page.shape[0] * scale))


def resized(image: Grey, size: tuple[int, int]) -> Grey:
    """Area averaging, by halves where it can: OpenCV is far slower at other ratios."""
    return cv2.resize(halved(image, size), size, interpolation=cv2.INTER_LINEAR)


def halved(image: Grey, size: tuple[int, int]) -> Grey:
    """As often as brings it nearer to that size."""
    while image.shape[1] >= 1.5 * size[0] and image.shape[0] >= 1.5 * size[1]:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return image
