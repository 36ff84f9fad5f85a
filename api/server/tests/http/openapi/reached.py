"""Fails if some route has never answered 200: a run that is only ever refused shows nothing."""

import re
import sys

import requests

SERIES = re.compile(
    r'^wakegraph_http_requests_total\{method="(\w+)",route="(.*)",status="200"\} (\d+)',
    re.MULTILINE,
)


def main(server: str) -> None:
    paths = requests.get(f"{server}/openapi.json", timeout=60).json()["paths"]
    metrics = requests.get(f"{server}/metrics", timeout=60).text
    counts = {(method, route): int(count) for method, route, count in SERIES.findall(metrics)}
    routes = {(method.upper(), path) for path, item in paths.items() for method in item}
    for method, route in sorted(routes & counts.keys()):
        print(f"{counts[method, route]:6} times 200: {method} {route}")
    if unreached := routes - counts.keys():
        sys.exit(f"never answered 200: {sorted(unreached)}")


if __name__ == "__main__":
    main(sys.argv[1])
