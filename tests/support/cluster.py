"""Real Postgres and SeaweedFS on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from tests.support.needs import program
from tests.support.workspace import free_port, wait_until

PASSWORD = "a-password-for-this-test"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@contextmanager
def postgres():
    initdb, server = program("initdb"), program("postgres")
    import psycopg2

    folder, port = Path(tempfile.mkdtemp()), free_port()
    # Postgres refuses to run as root.
    user = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
    if user:
        shutil.chown(folder, "nobody")
    subprocess.run(
        [initdb, "-D", folder / "data", "-U", "writebench", "-E", "UTF8", "-N"], check=True, **QUIET, **user
    )
    options = ["-p", str(port), "-h", "127.0.0.1", "-k", folder, "-F"]
    process = subprocess.Popen([server, "-D", folder / "data", *options], **QUIET, **user)
    url = f"postgresql://writebench:{PASSWORD}@127.0.0.1:{port}/postgres"

    def is_up():
        with suppress(psycopg2.OperationalError):
            psycopg2.connect(url).close()
            return True

    try:
        wait_until(is_up, what="Postgres")
        yield url
    finally:
        process.send_signal(3)  # an immediate shutdown, which ends its children too
        process.wait()
        shutil.rmtree(folder)


def table_files(url):
    """The bytes of Postgres's tables and indexes on disk, free pages included."""
    import psycopg2

    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        cursor.execute("CHECKPOINT; SHOW data_directory")
        return b"".join(path.read_bytes() for path in Path(cursor.fetchone()[0]).glob("base/*/*"))


@contextmanager
def seaweed(folder):
    """The fsspec options of an S3 endpoint that has the bucket "boards"."""
    weed = program("weed")
    import s3fs

    folder.mkdir()
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    flags = [f"-{name}={port}" for name, port in ports.items()]
    alone = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"]
    small = ["-master.volumeSizeLimitMB=16", "-volume.max=32", "-volume.minFreeSpace=0"]
    keys = {"AWS_ACCESS_KEY_ID": "writebench", "AWS_SECRET_ACCESS_KEY": PASSWORD}
    command = [weed, "server", "-s3", f"-dir={folder}", *alone, *small, *flags]
    process = subprocess.Popen(command, cwd=folder, env=os.environ | keys, **QUIET)
    options = {
        "endpoint_url": f"http://127.0.0.1:{ports['s3.port']}",
        "key": "writebench",
        "secret": PASSWORD,
    }

    def is_up():
        assert process.poll() is None, "weed exited"
        with suppress(Exception):
            system = s3fs.S3FileSystem(**options, skip_instance_cache=True)
            system.mkdirs("boards", exist_ok=True)
            system.pipe_file("boards/ready", b"yes")
            return True

    try:
        wait_until(is_up, 180, "SeaweedFS")
        yield options
    finally:
        process.kill()
        process.wait()
