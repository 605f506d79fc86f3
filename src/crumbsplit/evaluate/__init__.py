"""Score splitter settings by how much evidence a retriever finds in their chunks."""
