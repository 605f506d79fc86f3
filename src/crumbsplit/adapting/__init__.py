"""What the two framework adapters share."""
