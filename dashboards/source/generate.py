"""Writes fleet.json and node.json into a folder: by default, the one above this file."""

import argparse
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.dashboard import Dashboard

import fleet
import node


def to_json(dashboard: Dashboard) -> str:
    for number, panel in enumerate(dashboard.panels or [], start=1):
        panel.id_val = number
    return JSONEncoder(indent=2, sort_keys=True).encode(dashboard) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parents[1])
    folder: Path = parser.parse_args().folder
    (folder / "fleet.json").write_text(to_json(fleet.build()), encoding="utf-8")
    (folder / "node.json").write_text(to_json(node.build()), encoding="utf-8")


if __name__ == "__main__":
    main()
