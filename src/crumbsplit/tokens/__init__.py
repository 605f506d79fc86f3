"""What `crumbsplit.sizing` is made of: a model's files, and exact counts of tokens."""
