"""Dagster's real webserver and daemon, and what they have recorded."""

import json
import os
import signal
import subprocess
import urllib.request
from contextlib import contextmanager, suppress

import dagster as dg

from tests.support.workspace import free_port, wait_until

PATIENCE = 300


def instance_of(space):
    return dg.DagsterInstance.from_config(str(space.root / ".writebench" / "dagster"))


def materialized(instance, stage, run_id=None, suite="creative"):
    """The partitions of an asset's materializations, oldest first."""
    records = instance.fetch_materializations(dg.AssetKey([suite, stage]), 1000, ascending=True).records
    return [record.partition_key for record in records if run_id in (None, record.run_id)]


def end_group(process, signal_number=signal.SIGKILL):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal_number)
    process.wait()


class Ui:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"

    def query(self, query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        request = urllib.request.Request(f"{self.url}/graphql", body, {"Content-Type": "application/json"})
        with urllib.request.urlopen(request, timeout=PATIENCE) as response:
            return json.load(response)["data"]

    def assets(self):
        with suppress(OSError):
            return {
                "/".join(node["assetKey"]["path"])
                for node in self.query("{assetNodes{assetKey{path}}}")["assetNodes"]
            }

    def runs(self):
        """Newest first."""
        found = self.query("{runsOrError{... on Runs{results{runId jobName status tags{key value}}}}}")
        return [
            run | {"tags": {t["key"]: t["value"] for t in run["tags"]}}
            for run in found["runsOrError"]["results"]
        ]

    def is_idle(self):
        return all(run["status"] in ("SUCCESS", "FAILURE", "CANCELED") for run in self.runs())

    def partitions(self, stage):
        """How many are green, and how many red."""
        query = """query($path:[String!]!){assetNodeOrError(assetKey:{path:$path}){... on AssetNode{
            partitionStats{numMaterialized numFailed}}}}"""
        return tuple(
            self.query(query, path=["creative", stage])["assetNodeOrError"]["partitionStats"].values()
        )

    def is_synced(self, stage, partition):
        query = """query($path:[String!]!,$key:String){assetNodeOrError(assetKey:{path:$path}){
            ... on AssetNode{staleStatus(partition:$key)}}}"""
        found = self.query(query, path=["creative", stage], key=partition)
        return found["assetNodeOrError"]["staleStatus"] == "FRESH"

    def re_execute(self, run_id):
        query = """mutation($id:String!){launchRunReexecution(
            reexecutionParams:{parentRunId:$id,strategy:ALL_STEPS}){... on LaunchRunSuccess{run{runId}}}}"""
        return self.query(query, id=run_id)["launchRunReexecution"]["run"]["runId"]

    def terminate(self, run_id):
        return self.query("mutation($id:String!){terminateRun(runId:$id){__typename}}", id=run_id)


@contextmanager
def running_ui(space, *flags):
    port = free_port()
    with (space.root.parent / "ui.log").open("w") as log:
        server = space.start(
            "ui", "--port", port, *flags, stdout=log, stderr=subprocess.STDOUT, start_new_session=True
        )
    ui = Ui(port)
    try:
        wait_until(lambda: server.poll() is not None or ui.assets(), PATIENCE, "the UI")
        assert server.poll() is None
        yield ui
        os.killpg(server.pid, signal.SIGINT)  # as Ctrl-C does
        assert server.wait(PATIENCE) == 0
        wait_until(lambda: not ui.assets(), what="the webserver to stop")
        ui.said = (space.root.parent / "ui.log").read_text()
        assert len(ui.said.splitlines()) < 10 and "Traceback" not in ui.said
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(60)
        end_group(server)
        for log in (space.root.parent / "ui.log", space.root / ".writebench/dagster/ui.log"):
            print(log.read_text()[-6000:])


def failed_checks(instance):
    """The asset checks that did not pass in the latest run."""
    events = (entry.dagster_event for entry in instance.all_logs(instance.get_runs(limit=1)[0].run_id))
    checks = (e.event_specific_data for e in events if e and e.event_type_value == "ASSET_CHECK_EVALUATION")
    return {check.check_name for check in checks if not check.passed}
