"""`capt sweep`: many runs that share what they have in common, and the table of their scores."""
