"""Atomic files, workers, the cluster, progress and errors."""
