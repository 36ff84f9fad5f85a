#!/usr/bin/env python3
"""Makes the samples of format 2 beside this file: make.py PATH/TO/wakegraph

Run it again only while that format has not been released. It starts an API server and a PostgreSQL
of its own. `../stored.rs` says what the samples must hold. Wait half a minute before the tests, for
a back-off to end.
"""

import json
import shutil
import struct
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError

HERE = Path(__file__).resolve().parent
CI = HERE.parents[4] / ".ci"
PROGRAM = Path(sys.argv[1]).resolve()
CENTURY = "876000h"
# More than one event may wake at once, so a change of their hub is stored as a fan-out.
CROWD = 260

FILE_RULES = "{kind: Controller, name: restarter, for: Deployment, debounce: 0s, restart: {}}"
RULES = """
- {kind: EdgeType, name: config, from: App.test.example, to: ConfigMap, ref: spec.config}
- kind: Controller
  name: apps
  for: App.test.example
  at: spec.due[]
  retry: {min: 30s, max: 30s}
  reported: [{kind: Secret, fields: data.unread}]
  watches: [{via: config}]
- {kind: EdgeType, name: fits, from: N.x, to: Hub.x, all: true, match: source.n < target.n}
- {kind: Controller, name: crowd, for: N.x, self: false, backfill: false, watches: [{via: fits}]}
- {kind: EdgeType, name: widget, from: App.test.example, to: Widget.absent.example, ref: spec.w}
"""
NUDGER = """
{kind: Controller, name: nudger, for: App.test.example, watches: [{via: widget}],
 nudge: {annotations: {test.example/nudged: 'yes'}}}
"""
CRD = """---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %(lower)ss.%(group)s}
spec:
  group: %(group)s
  scope: Namespaced
  names: {kind: %(kind)s, plural: %(lower)ss}
  versions:
  - {name: %(version)s, served: true, storage: true, subresources: {status: {}},
     schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
"""
DEPLOYMENT = """---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %s}
spec:
  selector: {matchLabels: {a: b}}
  template:
    metadata: {labels: {a: b}}
    spec: {containers: [{name: a, image: a, envFrom: [{secretRef: {name: db}}]}]}
"""
OBJECTS = """---
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter1}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: c0}, data: {size: tiny}}
---
apiVersion: wakegraph.dev/v1alpha1
kind: RuleSet
metadata: {name: own}
spec: {rules: [{kind: Controller, name: own, for: Deployment}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: guard}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE],
                     resources: [deployments], resourceNames: [guarded]}]
  validations: [{expression: 'false'}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: guard}
spec: {policyName: guard, validationActions: [Deny]}
"""
APPS = {
    "backing-off": {},
    "due": {"due": ["2020-01-01T00:00:00Z", "2120-01-01T00:00:00Z"]},
    "failing": {},
    "reporting": {},
    "timed": {},
    "waiting": {"config": "c0"},
}
RESULTS = {
    "backing-off": {"outcome": "retry"},
    "failing": {"outcome": "retry", "requeueAfter": CENTURY},
    "timed": {"requeueAfter": CENTURY},
    # A version that the graph does not hold, so that `reported` cannot filter the next change.
    "reporting": {"dependsOn": [{"kind": "Secret", "name": "db", "resourceVersion": "999999"}]},
}
KEEP_FAN_OUTS = r"""
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE $$kept$$; END';
CREATE TRIGGER keep BEFORE DELETE ON wakegraph_default.records FOR EACH ROW
  WHEN (OLD.part = 3 AND OLD.key < '\x01') EXECUTE FUNCTION keep()
"""


def run(*words, stdin=None):
    return subprocess.check_output(words, input=stdin, text=True).strip()


def eventually(probe):
    for _ in range(300):
        with suppress(OSError, LookupError):
            if found := probe():
                return found
        time.sleep(0.1)
    raise TimeoutError


@contextmanager
def serve(home, *flags):
    """Gives the process and a function that calls it, and kills it in the end."""
    words = [PROGRAM, "serve", "--listen", "127.0.0.1:0", "--rules", "rules.yaml", *flags]
    words += ["--kubeconfig", "kubeconfig", "--minimal", "--watch", "Widget.absent.example"]
    words += ["--allow-nudge", "--allow-restart", "--no-packs", "--no-infer", "--late-after", "1s"]
    process = subprocess.Popen(words, cwd=home, stdout=subprocess.PIPE, text=True)
    url = process.stdout.readline().split()[-1]

    def call(path, body=None, read=json.loads):
        data = body if body is None or isinstance(body, str) else json.dumps(body)
        request = urllib.request.Request(f"{url}/v1/{path}", data and data.encode())
        try:
            with urllib.request.urlopen(request) as reply:
                return read(reply.read())
        except HTTPError as refusal:
            raise OSError(refusal.read()) from None

    try:
        eventually(lambda: call("status"))
        yield process, call
    finally:
        process.kill()
        process.wait()


def watch_a_cluster(home, store):
    kubeconfig = run(CI / "local-kube", "up", home / "kube")
    (home / "kubeconfig").symlink_to(kubeconfig)
    program = Path(run(CI / "local-kube", "bin")) / "kubectl"

    def kubectl(words, stdin=None):
        run(program, "--kubeconfig", kubeconfig, "-n", "shop", *words.split(), stdin=stdin)

    def patch(what, fields):
        kubectl(f"patch {what} --type merge --patch-file /dev/stdin", json.dumps(fields))

    def operate(size):
        patch("app/waiting --subresource status --field-manager operator", {"status": {"s": size}})

    for kind, group, version in [
        ("App", "test.example", "v1"),
        ("RuleSet", "wakegraph.dev", "v1alpha1"),
    ]:
        names = {"kind": kind, "lower": kind.lower(), "group": group, "version": version}
        kubectl("create -f -", CRD % names)
    kubectl("wait crd --all --for condition=Established")
    kubectl("create namespace shop")
    kubectl("create -f -", OBJECTS + DEPLOYMENT % "web" + DEPLOYMENT % "guarded")
    for name, spec in APPS.items():
        app = {"apiVersion": "test.example/v1", "kind": "App", "metadata": {"name": name}}
        kubectl("create -f -", json.dumps(app | {"spec": spec}))

    with serve(home, *store) as (_, call):

        def restart(name):
            why = call(f"objects/default/Deployment.apps/shop/{name}/why")
            return next((it["restart"] for it in why["controllers"] if "restart" in it), {})

        call("rules", RULES)
        eventually(lambda: restart("web")["reads"] and restart("guarded")["reads"])
        patch("secret/db", {"stringData": {"password": "hunter2"}})
        eventually(lambda: restart("web")["restarted"] and restart("guarded")["state"] == "failed")

        operate("tiny")
        for size in ["large", "huge", "small"]:
            time.sleep(3)
            patch("configmap/c0", {"data": {"size": size}})
            time.sleep(4)
            operate(size)
        eventually(lambda: call("late")["items"])

        drain(call, "apps")
        call("controllers/apps/wake", {"objects": [ref("waiting")]})


def drain(call, controller):
    while requests := call(f"controllers/{controller}/lease?max=100&cluster=*", " ")["items"]:
        results = [
            {"id": it["id"], "outcome": "done"} | RESULTS.get(it["object"]["name"], {})
            for it in requests
        ]
        call(f"controllers/{controller}/results", results)


def ref(name):
    place = {"cluster": "default", "namespace": "shop", "name": name}
    return place | {"group": "test.example", "kind": "App"}


def thing(kind, name, number):
    return {"apiVersion": "x/v1", "kind": kind, "metadata": {"name": str(name)}, "n": number}


@contextmanager
def filled(store):
    """A service on a store that holds all but the fan-out, and a folder for it to work in."""
    with tempfile.TemporaryDirectory() as home:
        home = Path(home)
        (home / "rules.yaml").write_text(FILE_RULES)
        try:
            watch_a_cluster(home, store)
        finally:
            run(CI / "local-kube", "down", home / "kube")
        with serve(home, *store) as (process, call):
            # The cluster is down, so the positions must note that this action came meanwhile.
            call("rules", NUDGER)
            crowd = [thing("N", number, number) for number in range(CROWD)]
            call("events?cluster=east", [*crowd, thing("Hub", "hub", 0)])
            drain(call, "crowd")
            yield home, process, call


def change_the_hub(call, number):
    with suppress(OSError):
        call("events?cluster=east", thing("Hub", "hub", number))


def has_fan_out(backup):
    at, keys = backup.index(b"\n") + 1, {}
    while backup[at] != 255:
        table, key, value = struct.unpack_from("<BII", backup, at)
        keys[table, backup[at + 9 : at + 9 + key]] = value
        at += 9 + key + max(value - 1, 0)
    return any(table == 3 and key[0] == 0 and value for (table, key), value in keys.items())


def make_store_and_backup():
    with filled(["--data-dir", "store"]) as (home, process, call):
        commits = (home / "store/commits").read_bytes
        time.sleep(1)
        shutil.copytree(home / "store", home / "copy")
        before = commits()
        threading.Thread(target=change_the_hub, args=(call, 3)).start()
        while commits() == before:
            pass
        process.kill()
        process.wait()
        shutil.rmtree(HERE / "store", ignore_errors=True)
        shutil.copytree(home / "store", HERE / "store")

        with serve(home, "--data-dir", "copy") as (_, call):
            for number in range(3, 1000):
                change = threading.Thread(target=change_the_hub, args=(call, 3 + number % 2))
                change.start()
                backup = call("backup", read=bytes)
                change.join()
                if has_fan_out(backup):
                    return (HERE / "backup").write_bytes(backup)
        raise TimeoutError


def make_dump():
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        url = run(CI / "local-postgres", "up", folder)
        stack.callback(run, CI / "local-postgres", "stop", folder)
        programs = Path(run(CI / "local-postgres", "bin"))
        with filled(["--store", url]) as (_, _, call):
            run(programs / "psql", url, "-c", KEEP_FAN_OUTS)
            change_the_hub(call, 3)
        run(programs / "psql", url, "-c", "DROP FUNCTION keep CASCADE")
        flags = ["--schema=wakegraph_default", "--no-owner", "--rows-per-insert=100"]
        lines = run(programs / "pg_dump", url, *flags).splitlines()
    noise = ("--", "SET ", "SELECT ", "\\")
    lines = [it for it in lines if it and not it.startswith(noise)]
    (HERE / "postgres.sql").write_text("\n".join(["-- Made by make.py.", *lines, ""]))


make_store_and_backup()
make_dump()
