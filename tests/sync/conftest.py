import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.sync.rigs import IN_MEMORY, MORE_RIGS, RIGS


def postgres_programs():
    """The folder of a Postgres that has pgvector. One that is named must work."""
    if named := os.environ.get("CRUMBSPLIT_POSTGRES"):
        return Path(named)
    for folder in [*map(Path, os.get_exec_path()), *Path("/usr/lib/postgresql").glob("*/bin")]:
        if (folder / "initdb").exists() and (folder / "pg_config").exists():
            shared = subprocess.check_output([folder / "pg_config", "--sharedir"], text=True)
            if Path(shared.strip(), "extension", "vector.control").exists():
                return folder
    pytest.skip("needs Postgres with pgvector: set CRUMBSPLIT_POSTGRES to its bin folder")


@pytest.fixture(scope="session")
def postgres():
    """The port of a throwaway server on loopback."""
    if os.name == "nt":
        pytest.skip("needs POSIX users, which Windows lacks")
    programs = postgres_programs()
    user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, check=True, cwd=folder, user=user, stdout=subprocess.DEVNULL)

        run("initdb", "--auth=trust", "--username=test", "--encoding=UTF8", "--locale=C", "-N")
        settings = f"-h 127.0.0.1 -p {port} -k '' -F"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", settings)
        try:
            yield port
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(autouse=True)
def slept(monkeypatch):
    """Sync's waits for late rows take no time, and are listed here."""
    seconds = []
    monkeypatch.setattr("crumbsplit.sync.calls.Calls.sleep", lambda _, pause: seconds.append(pause))
    return seconds


@pytest.fixture
def recipe(request, tmp_path):
    """What a process needs to open a rig, by the rig's name."""

    def recipe(name):
        kind = (RIGS | MORE_RIGS)[name]
        pytest.importorskip(kind.package)
        port = request.getfixturevalue("postgres") if "postgres" in name else None
        return kind, tmp_path, port

    return recipe


@pytest.fixture
def open_rig(recipe):
    opened = []

    def open_rig(name):
        kind, folder, port = recipe(name)
        opened.append(kind(folder, port))
        return opened[-1]

    yield open_rig
    for rig in opened:
        rig.close()


@pytest.fixture(params=IN_MEMORY)
def rig(request, open_rig):
    """Each framework, with its in-memory store."""
    return open_rig(request.param)


@pytest.fixture(params=RIGS)
def any_rig(request, open_rig):
    """Each framework, with each store."""
    return open_rig(request.param)
