"""The figures, by subject. `analysis.figures` lists the public ones."""
