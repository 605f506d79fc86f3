"""The SQLite file that remembers rows and vectors. All SQL is in this package."""
