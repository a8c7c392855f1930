"""Charts: their data, their facts, the words for those, and their pictures."""
