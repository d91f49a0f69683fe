"""The model file, graphs, ensembles, recipes and run folders."""
