"""From a picture to its numbers: the page, its layout, the recogniser and the results."""
