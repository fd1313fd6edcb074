"""A real PostgreSQL server in a temporary folder, reached only through a socket in that folder."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

# PostgreSQL refuses to run as root.
USER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None

_numbers = itertools.count()


def programs():
    """Never those on the PATH: a system's own PostgreSQL seldom has pgvector."""
    initdb = shutil.which("initdb", path=os.environ.get("IGDS_POSTGRES_BIN", ""))
    return initdb and Path(initdb).parent


def whats_missing():
    if not find_spec("psycopg"):
        return "no psycopg: install the postgres extra"
    if not programs():
        return "no PostgreSQL with pgvector: set IGDS_POSTGRES_BIN to the folder of its initdb"
    return None


class Cluster:
    def __init__(self, folder):
        self.folder = folder

    def address(self, database="postgres"):
        return f"postgresql://igds@/{database}?host={self.folder}"

    def run(self, program, *arguments):
        command = [programs() / program, *arguments]
        done = subprocess.run(command, user=USER, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def control(self, action):
        options = f"-k {self.folder} -c listen_addresses='' -c shared_buffers=512MB -c fsync=off"
        options += " -c hot_standby_feedback=on -c wal_receiver_status_interval=1"
        self.run("pg_ctl", action, "-w", "-D", "data", "-l", "log", "-m", "fast", "-o", options)

    def new_database(self):
        import psycopg

        name = f"atlas{next(_numbers)}"
        with psycopg.connect(self.address(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return name


@contextmanager
def cluster(replica_of=None, slot=None):
    with tempfile.TemporaryDirectory(prefix="igds-pg-") as folder:
        if USER:
            shutil.chown(folder, USER)
        server = Cluster(folder)
        if replica_of:
            source = replica_of.address()
            options = ("-R", "-N", "-c", "fast", *(("-C", "-S", slot) if slot else ()))
            server.run("pg_basebackup", "-d", source, "-D", "data", *options)
        else:
            server.run("initdb", "-D", "data", "-U", "igds", "-E", "UTF8", "--no-sync")
        server.control("start")
        try:
            yield server
        finally:
            server.control("stop")
