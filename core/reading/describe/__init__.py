"""From the reading of a chart to claims and sentences."""
