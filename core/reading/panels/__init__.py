"""Finds the plots in a figure, tells their kinds, and gives each a page of its own."""
