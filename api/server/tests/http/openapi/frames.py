"""Holds the start of a subscription to its schema, and then prints the metrics."""

import json
import sys

import jsonschema_rs
import requests


def main(server: str) -> None:
    document = requests.get(f"{server}/openapi.json", timeout=60).json()
    reply = document["paths"]["/v1/controllers/{name}/requests"]["get"]["responses"]["200"]
    url = f"{server}/v1/controllers/deployments/requests"
    with requests.get(url, stream=True, timeout=60) as response:
        schema = reply["content"][response.headers["content-type"]]["schema"]
        lines = response.iter_lines(chunk_size=1)
        for expected in ["hello", "reconcile"]:
            frame = json.loads(next(lines))
            assert frame["type"] == expected, frame
            jsonschema_rs.validate({**schema, "components": document["components"]}, frame)
    print(requests.get(f"{server}/metrics", timeout=60).text, end="")


if __name__ == "__main__":
    main(sys.argv[1])
