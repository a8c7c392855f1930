"""The commands that are written by hand. `cli/stages.py` generates those of the stages."""
