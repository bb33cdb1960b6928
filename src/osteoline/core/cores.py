"""How much of the machine one film may use."""

import cv2


def threads() -> int:
    """OpenCV's count, which respects a container's share of the cores and a worker's limit."""
    return min(cv2.getNumThreads(), 8)
