"""The folder of `caption --tables`: a CSV file for each panel, and pages that show them with the pictures."""
