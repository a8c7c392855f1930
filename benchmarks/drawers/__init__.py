"""Draws the varied generator's figures with other libraries, so that the chart reader meets other hands."""
