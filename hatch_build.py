"""The build hook of `make wheel`, which adds mypyc's extension modules. It is off otherwise.

In the compiled packages:

- Annotations are checked when the code runs, so a user's value is converted before it enters.
- Objects cannot be pickled or subclassed. A module with a public or pickled name goes in `exclude`.
- A dataclass cannot have `Final` fields, and its constructor stays interpreted. A class that is
  made for every document, block or chunk writes its own.
- A tuple has no identity, a generator expression may be evaluated at once, and a literal cannot
  hold a lone surrogate.
"""

import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from mypyc.build import mypycify
from setuptools import setup


class MypycHook(BuildHookInterface):
    def initialize(self, version, build_data):
        # In a copy, since an extension module left in src would hide later edits of its source.
        self.scratch = Path(tempfile.mkdtemp())
        shutil.copytree(Path(self.root, "src", "crumbsplit"), self.scratch / "crumbsplit")
        with chdir(self.scratch):
            # It imports every module, which mypy would then have to check as one cycle.
            Path("crumbsplit", "__init__.py").write_text("")
            sources = [
                str(path)
                for package in self.config["packages"]
                for path in sorted(Path("crumbsplit", package).rglob("*.py"))
                if not any(map(path.match, self.config["exclude"]))
            ]
            # The extras are not installed here, and `make lint` has checked the rest.
            flags = ["--ignore-missing-imports", "--follow-imports=silent"]
            modules = mypycify(
                [*flags, *sources], opt_level="2", debug_level="0", group_name="crumbsplit"
            )
            command = ["build_ext", "--build-lib=lib", "--parallel=2"]
            setup(ext_modules=modules, packages=[], script_args=command)
        built = self.scratch / "lib"
        build_data["force_include"] |= {
            str(path): path.relative_to(built).as_posix()
            for path in built.rglob("*")
            if path.is_file()
        }
        build_data |= {"pure_python": False, "infer_tag": True}

    def finalize(self, version, build_data, artifact_path):
        shutil.rmtree(self.scratch)
