"""The captioner for charts (Chen et al. 2019)."""
