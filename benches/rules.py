#!/usr/bin/env python3
"""What the shipped rules cost a real Prometheus, and how soon they page, in a large fleet.

A fleet of real exporters in three zones is scraped once, and its pages are copied up to size.
One node then turns 200 ms fast, and must be paged for through a real Alertmanager.
"""

import argparse
import getpass
import json
import os
import re
import socket
import subprocess
import tempfile
import threading
import time
import urllib.request
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
TOOLS = Path(os.environ.get("CLOCKSKEW_TOOLS", REPOSITORY / "target/tools"))
EXPORTER = (
    Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target")) / "debug/clockskew-exporter"
)
RELEASE = "0f58278"
RULES = [f"config/prometheus/{name}.rules.yml" for name in ("recording", "alerts", "optional")]

# Above the mesh limit, so that the real nodes choose witnesses as any larger fleet does.
REAL_NODES = 48
ZONES = "abc"
VERSIONS = 3
NODES_PER_TARGET = 100

INTERVAL_SECONDS = 10
# The widest window that any rule reads for each peer must be full before timing starts.
WARM_UP_SECONDS = 160
FAULT_AFTER_SECONDS = 70
# The interval of the slowest group.
TIMED_SECONDS = 240


def get(url: str) -> str:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        return str(response.read(), "utf-8")


def wait_for(url: str, line: str) -> None:
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(OSError):
            if line in get(url).splitlines():
                return
        time.sleep(1)
    raise SystemExit(f"waited in vain for {line} at {url}")


class Lab(ExitStack):
    """Processes, each in a folder of its own, that end with the block."""

    def __init__(self) -> None:
        super().__init__()
        # Below the range from which the exporters' own probes take their ports.
        self.ports = iter(range(6_100, 6_600))

    def port(self) -> int:
        for port in self.ports:
            with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as udp:
                udp.bind(("127.0.0.1", port))
                socket.create_server(("127.0.0.1", port)).close()
                return port
        raise SystemExit("no free port")

    def start(self, command: list[str | Path], files: dict[str, str]) -> None:
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        # Where tests/setup/lab.sh makes Alertmanager look for its templates.
        (folder / "share").symlink_to(TOOLS / "debian/usr/share")
        process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
        self.callback(self.enter_context(process).kill)

    def chronyd(self, source: str) -> int:
        port = self.port()
        config = f"""port {port}
            bindaddress 127.0.0.1
            bindacqaddress 127.0.0.1
            allow 127.0.0.1
            cmdport 0
            bindcmdaddress /
            pidfile pid
            {source}
        """
        flags = ["-4", "-x", "-U", "-u", getpass.getuser(), "-d", "-t", "600", "-f", "chrony.conf"]
        self.start([TOOLS / "bin/chronyd", *flags], {"chrony.conf": config})
        return port

    def exporter(self, port: int, config: str, *flags: str) -> str:
        address = f"127.0.0.1:{port}"
        listen = [f"--web.listen-address={address}", f"--peers.listen-address={address}"]
        self.start(
            [EXPORTER, "--config.file=config.toml", *listen, *flags], {"config.toml": config}
        )
        return f"http://{address}/metrics"


@dataclass
class Recording:
    """A few scrapes of each real node, and of one that is 200 ms fast."""

    healthy: list[list[str]]
    fast: list[str]

    @classmethod
    def make(cls, per_peer: bool) -> "Recording":
        with Lab() as lab:
            root = lab.chronyd("local stratum 1")
            follow = f"server 127.0.0.1 port {root} minpoll -2 maxpoll -2"
            servers = [f"127.0.0.1:{lab.chronyd(follow)}" for _ in range(3)]
            nodes = [(lab.port(), ZONES[n % len(ZONES)]) for n in range(REAL_NODES)]
            targets = ", ".join(f'{{address = "127.0.0.1:{p}", zone = "{z}"}}' for p, z in nodes)

            def start(port: int, zone: str, *flags: str) -> str:
                config = f"""metrics.per_peer = {json.dumps(per_peer)}
                    ntp = {{servers = {json.dumps(servers)}, interval = "2s"}}
                    peers = {{zone = "{zone}", targets = [{targets}], interval = "2s"}}
                """
                return lab.exporter(port, config, *flags)

            urls = [start(port, zone) for port, zone in nodes]
            fast = start(lab.port(), ZONES[-1], "--simulate-offset=200ms")
            for url in urls:
                wait_for(url, 'clockskew_verdict_code{scope="cluster"} 0')
                wait_for(url, 'clockskew_ntp_servers{state="usable"} 3')
            wait_for(fast, "clockskew_node_outlier 1")
            rounds = []
            for _ in range(VERSIONS):
                time.sleep(2)
                rounds.append([get(url) for url in [*urls, fast]])
        *healthy, last = (list(scrapes) for scrapes in zip(*rounds, strict=True))
        return cls(healthy, last)

    def pages(self, node: int, fast: bool) -> list[str]:
        """The node's series, labelled as by a scrape of its own. A copy gets an id of its own."""
        scrapes = self.fast if fast else self.healthy[node % REAL_NODES]
        (own_id,) = re.findall(r'node_info\{id="(\w+)"', scrapes[0])
        target = f'job="clockskew",cluster="main",instance="db-{node}"'

        def relabel(line: str) -> str:
            if node >= REAL_NODES and line.startswith("clockskew_node_info"):
                line = line.replace(own_id, f"{node:016x}")
            if "{" in line:
                return line.replace("{", f"{{{target},", 1)
            return line.replace(" ", f"{{{target}}} ", 1)

        return [
            "".join(relabel(line) for line in f"{scrape}up 1\n".splitlines(True) if line[0] != "#")
            for scrape in scrapes
        ]


class Fleet(ThreadingHTTPServer):
    """Serves the nodes, many to a target, and receives Alertmanager's notifications."""

    def __init__(self, recording: Recording, size: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.notifications: list[tuple[float, str, str]] = []

        def batch(first: int, fast: int | None = None) -> list[bytes]:
            nodes = [recording.pages(n, n == fast) for n in range(first, first + NODES_PER_TARGET)]
            return ["".join(version).encode() for version in zip(*nodes, strict=True)]

        last = size - NODES_PER_TARGET
        self.pages = {f"/{first}": batch(first) for first in range(0, size, NODES_PER_TARGET)}
        self.fault = {f"/{last}": batch(last, fast=size - 1)}


class Handler(BaseHTTPRequestHandler):
    server: Fleet

    def do_GET(self) -> None:
        version = int(time.time() / INTERVAL_SECONDS) % VERSIONS
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.end_headers()
        self.wfile.write(self.server.pages[self.path][version])

    def do_POST(self) -> None:
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        for alert in sent["alerts"]:
            entry = (time.monotonic(), sent["receiver"], alert["annotations"]["summary"])
            self.server.notifications.append(entry)
        self.send_response(200)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


def alertmanager(lab: Lab, fleet: Fleet) -> str:
    address = f"127.0.0.1:{lab.port()}"
    routing = (REPOSITORY / "config/alertmanager/alertmanager.yml").read_text(encoding="utf-8")
    flags = ["--config.file=routing.yml", "--storage.path=data", "--cluster.listen-address="]
    lab.start(
        [TOOLS / "bin/prometheus-alertmanager", *flags, f"--web.listen-address={address}"],
        {"routing.yml": routing.replace("localhost:5001", fleet.address)},
    )
    return address


class Prometheus:
    def __init__(self, lab: Lab, fleet: Fleet, rules: list[str], notify: list[str]) -> None:
        self.address = f"127.0.0.1:{lab.port()}"
        targets = [
            {"targets": [fleet.address], "labels": {"__metrics_path__": path, "instance": path}}
            for path in fleet.pages
        ]
        files = {f"{n}.yml": text for n, text in enumerate(rules)}
        config = {
            "global": {"scrape_interval": f"{INTERVAL_SECONDS}s"},
            "rule_files": list(files),
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": notify}]}]},
            "scrape_configs": [
                {"job_name": "batches", "honor_labels": True, "static_configs": targets}
            ],
        }
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        lab.start(
            [TOOLS / "bin/prometheus", *flags, f"--web.listen-address={self.address}"],
            files | {"prometheus.yml": json.dumps(config)},
        )

    def values(self, metric: str) -> list[float]:
        found = re.findall(
            rf"^{metric}(?:{{.*}})? (\S+)$", get(f"http://{self.address}/metrics"), re.M
        )
        return [float(value) for value in found]

    def total(self, metric: str) -> float:
        return sum(self.values(metric))


def measure(size: int, per_peer: bool) -> None:
    recording = Recording.make(per_peer)
    shipped = [(REPOSITORY / path).read_text(encoding="utf-8") for path in RULES]
    with Lab() as lab:
        fleet = lab.enter_context(Fleet(recording, size))
        threading.Thread(target=fleet.serve_forever, daemon=True).start()
        lab.callback(fleet.shutdown)
        # Side by side, so that whatever else the machine does disturbs all alike.
        servers = {"shipped": Prometheus(lab, fleet, shipped, [alertmanager(lab, fleet)])}
        if per_peer:
            show = ["git", "-C", str(REPOSITORY), "show"]
            old = [subprocess.check_output([*show, f"{RELEASE}:{it}"], text=True) for it in RULES]
            servers[RELEASE] = Prometheus(lab, fleet, old, [])
            servers["none"] = Prometheus(lab, fleet, [], [])

        time.sleep(FAULT_AFTER_SECONDS)
        fleet.pages |= fleet.fault
        fault = time.monotonic()
        time.sleep(WARM_UP_SECONDS - FAULT_AFTER_SECONDS)
        before = {name: it.total("process_cpu_seconds_total") for name, it in servers.items()}
        time.sleep(TIMED_SECONDS)
        cost = {
            name: (it.total("process_cpu_seconds_total") - before[name]) / TIMED_SECONDS
            for name, it in servers.items()
        }

        series = max(
            page.count("\n") for n in range(REAL_NODES) for page in recording.pages(n, False)
        )
        print(
            f"{size:,} nodes, per_peer = {json.dumps(per_peer)}, up to {series - 1} series each\n"
        )
        print("| Rules | Cores | Resident | Missed evaluations | Slowest group |")
        print("|---|--:|--:|--:|--:|")
        for name, it in servers.items():
            resident = it.total("process_resident_memory_bytes") / 2**30
            missed = it.total("prometheus_rule_group_iterations_missed_total")
            slowest = max(it.values("prometheus_rule_group_last_duration_seconds"), default=0)
            usage = f"{cost[name]:.3f} | {resident:.1f} GiB"
            print(f"| {name} | {usage} | {missed:.0f} | {slowest:.2f} s |")
        for name, it in servers.items():
            if it.total("prometheus_rule_evaluation_failures_total"):
                raise SystemExit(f"some rules of {name} failed or timed out")
        if per_peer:
            ratio = (cost["shipped"] - cost["none"]) / (cost[RELEASE] - cost["none"])
            print(f"\nRule CPU against {RELEASE}: {ratio:.3f}, valid if no evaluation was missed")

        pages = [(at, text) for at, receiver, text in fleet.notifications if receiver == "pager"]
        if (
            len(pages) != 1
            or not pages[0][1].startswith(f"db-{size - 1} is ")
            or pages[0][0] < fault
        ):
            raise SystemExit(f"not one page, for the fast node: {pages}")
        print(f"\nPaged after {pages[0][0] - fault:.0f} s: {pages[0][1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=1_000, metavar="NODES")
    parser.add_argument(
        "--lean",
        action="store_true",
        help=f"set per_peer = false, which the rules of {RELEASE} cannot be compared on",
    )
    arguments = parser.parse_args()
    if arguments.size % NODES_PER_TARGET or arguments.size <= 0:
        parser.error(f"the size must be a positive multiple of {NODES_PER_TARGET}")
    subprocess.run(["bash", REPOSITORY / "tests/setup/lab.sh"], check=True)
    subprocess.run(["cargo", "build", "--locked", "--quiet"], cwd=REPOSITORY, check=True)
    measure(arguments.size, per_peer=not arguments.lean)


if __name__ == "__main__":
    main()
