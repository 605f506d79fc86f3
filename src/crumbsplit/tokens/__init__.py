"""What `crumbsplit.sizing` is made of: a model's files, and exact counts of tokens.

Texts go to a tokenizer one at a time. Batches gain about 5% with `tokenizers` 0.23 and nothing
with 1.0, and they start a pool of threads in the user's process.

The newer counters are not used. tokie 0.1.4 differs from `tokenizers` on unusual Unicode.
fastokens 0.3.5 and gigatoken 0.10.0 read no WordPiece, and neither has a stable release.
"""
