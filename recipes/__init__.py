"""Built-in pipeline files."""
