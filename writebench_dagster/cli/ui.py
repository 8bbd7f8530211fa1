"""writebench ui"""

import ipaddress
import socket
from typing import Annotated

import typer

from writebench_dagster.automation.servers import serve_ui
from writebench_dagster.cli.output import note
from writebench_dagster.errors import InputError
from writebench_dagster.workspace.opened import OpenWorkspace


def ui(
    port: Annotated[int, typer.Option("--port", "-p", min=1, max=65535)] = 3000,
    host: Annotated[
        str, typer.Option("--host", help="The address to listen on; 0.0.0.0 in a container.")
    ] = "127.0.0.1",
) -> None:
    """Start Dagster's webserver and daemon. Edits to the config load by themselves."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as probe:
            address = ipaddress.ip_address(probe.getsockname()[0])
    except (OSError, TypeError) as error:
        raise InputError(
            f"Port {port} on {host} cannot be used: {getattr(error, 'strerror', error)}. "
            "Choose another with --port or --host."
        ) from None
    if not address.is_loopback:
        note(
            f"Warning: Dagster has no login. Whoever can reach port {port} can read the drafts and spend "
            "your budget. Keep it on a private network, or behind a proxy that asks for a login."
        )
    with OpenWorkspace.at() as workspace:
        for setup in workspace.setups():
            setup.check()
        raise typer.Exit(serve_ui(workspace, str(address), port, note))
