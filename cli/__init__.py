"""The `capt` command: reads flags, calls a stage, and draws progress, tables and errors."""
