"""The captioner for photographs (Shi et al. 2020), and Up-Down."""
