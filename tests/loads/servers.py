"""A Postgres server of the tests' own, on loopback."""

import glob
import os
import resource
import shutil
import socket
import subprocess
import tempfile
import uuid
from functools import partial

import pytest

PASSWORD = "s3cret-pass"


class Postgres:
    def __init__(self):
        found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
        if found is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("Postgres is not installed")
        self._programs, self._folder = os.path.dirname(os.path.realpath(found)), tempfile.mkdtemp()
        # The server refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        with open(f"{self._folder}/password", "w") as file:
            file.write(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self._run(
            "initdb", "data", "-N", "-U", "loader", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-locale"
        )
        self.start()

    def _run(self, program, *arguments, **options):
        command = [os.path.join(self._programs, program), *arguments]
        return subprocess.run(
            command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.PIPE, text=True, **options
        )

    def start(self, file_bytes=resource.RLIM_INFINITY):
        """To the server, a limit on the size of a file is a full disk."""
        settings = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync=off"
        limited = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", settings, preexec_fn=limited)

    def stop(self):
        """As in a crash."""
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def remove(self):
        self.stop()
        shutil.rmtree(self._folder)

    def uri(self, database):
        return f"postgresql://loader:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def psql(self, uri, statement):
        return self._run("psql", "-XAtc", statement, uri).stdout.splitlines()

    def new_database(self):
        name = f"d{uuid.uuid4().hex}"
        self.psql(self.uri("postgres"), f"CREATE DATABASE {name}")
        return self.uri(name)
