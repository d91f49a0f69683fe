"""Small pictures of cells, for a spreadsheet to show."""

import cv2
import numpy as np

from inkdigit.reading.page import Page, Points

HEIGHT, WIDEST = 56, 560  # Pixels, at most.
MARGIN = 0.12  # Of the cell's height, for writing that strays over its rules.
QUALITY = 60


def clipping(page: Page, corners: Points) -> bytes:
    """An upright JPEG of what lies within four corners, clockwise from the top left."""
    across, down = corners[1] - corners[0], corners[3] - corners[0]
    width, height = (max(1.0, float(np.hypot(*side))) for side in (across, down))
    margin = MARGIN * height
    scale = min(HEIGHT / (height + 2 * margin), WIDEST / (width + 2 * margin))
    part, origin, pixel = page.view((*(corners.min(0) - margin), *(corners.max(0) + margin)), scale)
    flat = (np.array([(0, 0), (width, 0), (0, height)]) + margin) * scale
    seen = (corners[[0, 1, 3]] - origin) / pixel
    size = [max(1, round((side + 2 * margin) * scale)) for side in (width, height)]
    transform = cv2.getAffineTransform(seen.astype(np.float32), flat.astype(np.float32))
    picture = cv2.warpAffine(part, transform, size, borderMode=cv2.BORDER_REPLICATE)
    picture = cv2.convertScaleAbs(picture, None, 250 / max(60, float(np.quantile(picture, 0.97))))
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, QUALITY))[1].tobytes()
