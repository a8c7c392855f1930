"""How large a user's files may be. Each limit lies far above real use, and is checked before the work."""

FILE_BYTES = 2 << 30
"""A file that is read whole, or an Excel workbook once unpacked. COCO's largest is under a quarter of it."""
CAPTION_CHARACTERS = 20_000
NAME_CHARACTERS = 1_000
COLUMNS = 1_000
FOLDER_DEPTH = 32
FEATURE_VALUES = 1 << 24
"""Regions times width, in one image's imported features. Bottom-up's 100 by 2,048 is an eightieth of it."""
REGIONS = 1_024
