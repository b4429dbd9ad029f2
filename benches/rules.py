#!/usr/bin/env python3
"""The cost of the shipped rules in a real Prometheus, on synthetic fleets of several sizes.

Each node has the series that the rules read, for 16 witnesses and 3 neighbours. One node is
200 ms fast, so the page and its templates are evaluated too. Prints a Markdown table.
"""

import argparse
import json
import os
import random
import signal
import socket
import statistics
import subprocess
import tempfile
import threading
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[1]
TOOLS = Path(os.environ.get("CLOCKSKEW_TOOLS", REPOSITORY / "target/tools"))

WITNESSES = 16
ZONE_SIZE = 50
NEIGHBOURS = 3
NODES_PER_TARGET = 100
FAST_OFFSET = 0.2
ERROR = 50e-6

INTERVAL_SECONDS = 10
# The widest window that the rules read per peer must be full before timing starts.
WARM_UP_SECONDS = 160
READINGS = 6


def node_series(node: int, fleet: int, noise: random.Random) -> Iterator[str]:
    def offset(of: int) -> float:
        return FAST_OFFSET if of == fleet - 1 else 0.0

    def series(metric: str, value: float, labels: str = "") -> str:
        return f'clockskew_{metric}{{instance="db-{node}"{labels}}} {value}\n'

    zone = node - node % ZONE_SIZE
    neighbours = range(zone + WITNESSES, zone + WITNESSES + NEIGHBOURS)
    peers = [peer for peer in [*range(WITNESSES), *neighbours] if peer != node]
    for peer in peers:
        label = f',peer="db-{peer}:10123"'
        skew = offset(peer) - offset(node) + noise.uniform(-ERROR, ERROR)
        yield series("relative_skew_seconds", skew, label)
        yield series("relative_skew_error_seconds", noise.uniform(ERROR, 2 * ERROR), label)
        yield series("peer_up", 1, label)
        yield series("peer_info", 1, f'{label},id="{peer:016x}"')
    verdict = "over" if offset(node) else "within"
    for state in ("within", "over", "unknown", "down"):
        yield series("peers", len(peers) * (state == verdict), f',state="{state}"')
    for kind in ("", "_lower_bound", "_upper_bound", "_peak"):
        yield series(f"offset_spread{kind}_seconds", offset(node))
    for direction in ("forward", "backward"):
        yield series("clock_steps_total", 0, f',direction="{direction}"')
    yield series("node_info", 1, f',id="{node:016x}"')
    yield series("node_offset_seconds", offset(node))
    yield series("node_outlier", int(verdict == "over"))
    yield series("node_jumps_total", 0)
    yield series("future_timestamp_seconds", 0, ',cause="step_back"')
    yield series("time_daemon_up", 1)
    yield series("budget_seconds", 0.005)


@contextmanager
def exporters(fleet: int) -> Iterator[list[dict[str, object]]]:
    """Serves the fleet on loopback, many nodes to a target, and yields the targets."""
    noise = random.Random(0)

    def page(first: int) -> bytes:
        nodes = range(first, min(first + NODES_PER_TARGET, fleet))
        return "".join(line for node in nodes for line in node_series(node, fleet, noise)).encode()

    # A few versions of each page, so that values change from scrape to scrape.
    pages = {f"/{n}": [page(n) for _ in range(3)] for n in range(0, fleet, NODES_PER_TARGET)}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(noise.choice(pages[self.path]))

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        yield [
            {"targets": [address], "labels": {"__metrics_path__": path, "instance": path}}
            for path in pages
        ]
        server.shutdown()


@contextmanager
def prometheus(targets: list[dict[str, object]]) -> Iterator[tuple[str, Callable[[], None]]]:
    """Runs Prometheus with the shipped rules. Yields its address, and a way to unload them."""
    # Under the shipped job name, these batches would be counted as nodes.
    job = {"job_name": "synthetic", "honor_labels": True, "static_configs": targets}
    config = {
        "global": {"scrape_interval": f"{INTERVAL_SECONDS}s"},
        "rule_files": [str(REPOSITORY / "config/prometheus/*.rules.yml")],
        "scrape_configs": [job],
    }
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "prometheus.yml")
        file.write_text(json.dumps(config), encoding="utf-8")
        command = [
            str(TOOLS / "bin/prometheus"),
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address={address}",
            "--log.level=error",
        ]
        with subprocess.Popen(command, cwd=folder) as server:

            def unload_rules() -> None:
                file.write_text(json.dumps(config | {"rule_files": []}), encoding="utf-8")
                server.send_signal(signal.SIGHUP)

            try:
                yield address, unload_rules
            finally:
                server.kill()


def get(url: str) -> str:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        return str(response.read(), "utf-8")


def api(address: str, endpoint: str, **parameters: str) -> dict[str, Any]:
    answer = get(f"http://{address}/api/v1/{endpoint}?{urllib.parse.urlencode(parameters)}")
    data: dict[str, Any] = json.loads(answer)["data"]
    return data


def per_interval(address: str, cost: Callable[[dict[str, Any]], float]) -> float:
    """The cost of every rule, weighted by how often it runs."""
    total = 0.0
    for group in api(address, "rules")["groups"]:
        for rule in group["rules"]:
            if "lastError" in rule:
                raise SystemExit(f"{rule['name']} failed: {rule['lastError']}")
            total += cost(rule) * INTERVAL_SECONDS / group["interval"]
    return total


def samples_read(address: str, rule: dict[str, Any]) -> float:
    stats = api(address, "query", query=f"count({rule['query']})", stats="all")["stats"]
    return float(stats["samples"]["totalQueryableSamples"])


def observe(address: str) -> tuple[float, float]:
    """Per interval: the processor time of all Prometheus, and the wall time of its rules."""

    def processor_seconds() -> float:
        _, rest = get(f"http://{address}/metrics").split("\nprocess_cpu_seconds_total ")
        return float(rest.split()[0])

    before, wall = processor_seconds(), []
    for _ in range(READINGS):
        time.sleep(INTERVAL_SECONDS)
        wall.append(per_interval(address, lambda rule: float(rule["evaluationTime"])))
    return (processor_seconds() - before) / READINGS, statistics.median(wall)


def measure(fleet: int) -> str:
    """One row of the table."""
    with exporters(fleet) as targets, prometheus(targets) as (address, unload_rules):
        time.sleep(WARM_UP_SECONDS)
        with_rules, wall = observe(address)

        summaries = [alert["annotations"]["summary"] for alert in api(address, "alerts")["alerts"]]
        if f"db-{fleet - 1} is 200ms ahead" not in summaries:
            raise SystemExit(f"the fast node was not named: {summaries}")
        (count,) = api(address, "query", query='count({__name__=~".+:.+"})')["result"]
        recorded = int(count["value"][1])
        samples = per_interval(address, lambda rule: samples_read(address, rule))

        unload_rules()
        time.sleep(INTERVAL_SECONDS)
        without_rules, _ = observe(address)
    processor = with_rules - without_rules
    return f"| {fleet:,} | {recorded:,} | {samples:,.0f} | {processor:.2f} s | {wall:.2f} s |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100, 1_000], metavar="NODES")
    sizes: list[int] = parser.parse_args().sizes
    if any(size % ZONE_SIZE or size <= 0 for size in sizes):
        parser.error(f"sizes must be positive multiples of {ZONE_SIZE}")

    print(f"The last three columns are per {INTERVAL_SECONDS} s.\n")
    print("| Nodes | Recorded series | Samples read | Processor time | Wall time |")
    print("|---|---|---|---|---|")
    for size in sizes:
        print(measure(size), flush=True)


if __name__ == "__main__":
    main()
