"""Reads line charts, with or without markers, and plots of dots that stand at shared places."""

from .reading import read_lines

__all__ = ["read_lines"]
