"""Train the reader: synthetic scenes, its networks, and `teach`."""
