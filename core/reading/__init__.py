"""Reads a chart that anybody drew, and says what is certain of it. Nothing here needs torch."""
