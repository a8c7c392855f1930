"""The relationship detector, the captioners, and search over their captions."""
