"""Measuring how fast captioners run on this machine."""
