"""Finds and reads the text on a picture."""
