"""The stage of `markup="strip"`, which leaves what a reader of the page sees."""
