"""Where each block begins and ends, and what kind it is."""
