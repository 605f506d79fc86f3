"""Drop repeated sections and chunks, and record where each stood."""
