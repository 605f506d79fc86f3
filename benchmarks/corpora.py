"""Folders of Markdown to measure on."""


def corpus_folders(folder):
    """Each subfolder is a corpus, or else the folder itself. Its documents may be in `docs`."""
    subfolders = sorted(path for path in folder.iterdir() if path.is_dir())
    corpora = [folder] if (folder / "docs").is_dir() or not subfolders else subfolders
    found = {path.name: path / "docs" if (path / "docs").is_dir() else path for path in corpora}
    found = {name: path for name, path in found.items() if any(path.rglob("*.md"))}
    if not found:
        raise SystemExit(f"There is no .md file below {folder}.")
    return found


def read_corpora(folder):
    return {
        name: [path.read_text(encoding="utf-8") for path in sorted(docs.rglob("*.md"))]
        for name, docs in corpus_folders(folder).items()
    }
