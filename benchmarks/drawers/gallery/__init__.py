"""Figures of every kind that the chart reader knows, some of several panels, each with its truth."""
