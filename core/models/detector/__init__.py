"""The relationship detector, and the graphs that it builds."""
