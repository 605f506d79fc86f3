"""List the files whose chunks differ from a commit's: python -m benchmarks.changes COMMIT FOLDER

Records, removals and statistics are compared. The exit status is 1 if any differ.
"""

import argparse
import difflib
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import outputs
from benchmarks.corpora import corpus_folders

ROOT = Path(__file__).parent.parent
SAVED = ROOT / "build" / "changes"


def outputs_of(source, setting, folders):
    command = [sys.executable, "-m", "benchmarks.outputs", setting, *folders]
    return subprocess.check_output(command, cwd=ROOT, env=os.environ | {"PYTHONPATH": str(source)})


def outputs_at(commit, setting, folders):
    """Saved, since neither the commit nor the corpora change."""
    key = repr((commit, setting, folders, Path(outputs.__file__).read_text())).encode()
    saved = SAVED / f"{hashlib.sha1(key).hexdigest()}.json"
    if not saved.exists():
        with tempfile.TemporaryDirectory() as tree:
            subprocess.run(
                ["tar", "-x", "-C", tree], input=git("archive", commit, "src"), check=True
            )
            output = outputs_of(Path(tree, "src"), setting, folders)
        SAVED.mkdir(parents=True, exist_ok=True)
        saved.write_bytes(output)
    return saved.read_bytes()


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT)


def changed_files(old, new):
    """Each file that differs, with the keys in which it does."""
    for name in sorted(old.keys() | new.keys()):
        before, after = (files.get(name, {"text": []}) for files in (old, new))
        if keys := [key for key in before if key in after and before[key] != after[key]]:
            yield name, keys, before.get("text", []), after.get("text", [])


def print_diff(before, after):
    old, new = ("\n==========\n".join(texts).split("\n") for texts in (before, after))
    for line in list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:]:
        print("   ", ascii(line[:200])[1:-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument(
        "folder", type=Path, help="a corpus, or a folder with one in each subfolder"
    )
    parser.add_argument("-s", "--setting", action="append", choices=outputs.SETTINGS)
    parser.add_argument("--diff", action="store_true", help="show how the chunks' texts differ")
    arguments = parser.parse_args()
    commit = git("rev-parse", arguments.commit).decode().strip()
    corpora = corpus_folders(arguments.folder.resolve())
    folders, total = [str(folder) for folder in corpora.values()], 0
    for setting in arguments.setting or outputs.SETTINGS:
        olds = json.loads(outputs_at(commit, setting, folders))
        news = json.loads(outputs_of(ROOT / "src", setting, folders))
        count = 0
        for corpus, old, new in zip(corpora, olds, news, strict=True):
            for name, keys, before, after in changed_files(old, new):
                count += 1
                print(f"{setting}: {corpus}/{name}: {', '.join(keys[:3])}")
                if arguments.diff:
                    print_diff(before, after)
        print(f"{setting}: {count} of {sum(map(len, olds))} differ", flush=True)
        total += count
    sys.exit(1 if total else 0)


if __name__ == "__main__":
    main()
