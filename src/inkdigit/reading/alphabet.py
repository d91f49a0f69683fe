"""The characters that a recogniser is trained to write."""

import string

BLANK = ""  # Connectionist temporal classification (CTC) writes this between characters.
DIGITS = string.digits
MARKS = ".,-:/"
FRACTIONS = "½¼¾"
CURRENCIES = "$€£₹¥"
SIGNS = "%°#+=×<>()'\"&*?!;_✓"
SCRAWL = "▒"  # Stands for a struck-out word or a scribble.
LETTERS = string.ascii_letters + "àäçéèêöüß"

ALPHABET = (BLANK, *DIGITS, *MARKS, *FRACTIONS, " ", *CURRENCIES, *SIGNS, SCRAWL, *LETTERS)
