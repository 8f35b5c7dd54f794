"""The index folder: its format, its lock and its atomic writes."""
