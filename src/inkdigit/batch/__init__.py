"""Many files: sources, resuming, writers and annotation."""
