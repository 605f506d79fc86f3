"""Text to typed blocks with source ranges."""
