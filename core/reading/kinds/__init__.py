"""The reader of each kind of chart."""
