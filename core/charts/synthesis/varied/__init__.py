"""Charts as people draw them: any labels, any numbers, many looks."""
