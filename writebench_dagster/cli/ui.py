"""writebench ui"""

import socket
from typing import Annotated

import typer

from writebench_dagster.automation.servers import HOST, serve_ui
from writebench_dagster.cli.output import note
from writebench_dagster.errors import InputError
from writebench_dagster.workspace.opened import OpenWorkspace


def ui(port: Annotated[int, typer.Option("--port", "-p", min=1, max=65535)] = 3000) -> None:
    """Start Dagster's webserver and daemon on loopback. Edits to the config load by themselves."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used: {error.strerror}. Choose another with --port."
        ) from None
    with OpenWorkspace.at() as workspace:
        for setup in workspace.setups():
            setup.check()
        raise typer.Exit(serve_ui(workspace, port, note))
