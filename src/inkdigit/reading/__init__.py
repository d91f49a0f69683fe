"""From a picture to its numbers: find, group, report."""
