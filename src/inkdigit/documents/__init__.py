"""Tables and forms: where their cells are, and what each one says."""
