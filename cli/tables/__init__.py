"""Results as tables for a terminal, Markdown or LaTeX."""
