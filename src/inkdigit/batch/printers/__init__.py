"""How each kind of result is laid out as text, CSV, JSON Lines and a spreadsheet."""
