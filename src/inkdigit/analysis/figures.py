"""Every figure of the reports, as a function that returns a Matplotlib figure."""

from inkdigit.analysis.plotting.digits import (
    calibration,
    class_counts,
    confusion_matrix,
    gallery,
    mistakes,
    pixel_matrix,
)
from inkdigit.analysis.plotting.networks import (
    deciding_pixels,
    embedding,
    feature_maps,
    filters,
    network_diagram,
    robustness,
)
from inkdigit.analysis.plotting.training import learning_curves, overlaid_curves, rate_and_precision

__all__ = [
    "calibration",
    "class_counts",
    "confusion_matrix",
    "deciding_pixels",
    "embedding",
    "feature_maps",
    "filters",
    "gallery",
    "learning_curves",
    "mistakes",
    "network_diagram",
    "overlaid_curves",
    "pixel_matrix",
    "rate_and_precision",
    "robustness",
]
