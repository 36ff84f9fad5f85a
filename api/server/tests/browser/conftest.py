"""A real browser and a real service. Every test also checks that the page behaved itself."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from service import PODS, RELOADER, WEB, Service, pod, secret

PATIENCE_MS = 30_000
expect.set_options(timeout=PATIENCE_MS)


def pytest_addoption(parser):
    parser.addoption(
        "--from-disk",
        action="store_true",
        help="take the page's files from the source tree, so that an edit needs no build",
    )


@pytest.fixture(scope="session")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "put chromium on PATH, or name a browser in CHROMIUM"
    flags = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def flags():
    """More flags for `wakegraph serve`."""
    return []


@pytest.fixture
def service(tmp_path, flags):
    service = Service(tmp_path / "data", *flags)
    yield service
    service.stop()


@pytest.fixture
def sample(service):
    service.send_sample()
    service.apply(RELOADER)


@pytest.fixture
def pods(service):
    """Pod `web` uses Secret `db` and the absent Secret `tls`. Its request is ready."""
    service.apply(PODS)
    service.send(secret("db"), pod("web", "db", "tls"))


@pytest.fixture
def tolerated():
    """Parts of the messages about failed requests that a test expects the browser to log."""
    return []


@pytest.fixture
def page(browser, service, tolerated, pytestconfig):
    context = browser.new_context(base_url=service.url, viewport={"width": 1280, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    if pytestconfig.getoption("from_disk"):
        context.route(lambda url: "/v1/" not in url, from_disk)
    requests, errors = [], []
    context.on("request", lambda it: requests.append((it.method, it.url)))
    context.on("console", lambda it: it.type in ("error", "warning") and errors.append(it.text))
    context.on("weberror", lambda it: errors.append(str(it.error)))
    yield context.new_page()
    context.unroute_all(behavior="ignoreErrors")
    context.close()

    assert [
        it for it in requests if it[0] != "GET" or not it[1].startswith(service.url + "/")
    ] == []
    assert [it for it in errors if not any(part in it for part in tolerated)] == []


def from_disk(route):
    name = urlsplit(route.request.url).path.removeprefix("/web").lstrip("/")
    route.fulfill(path=WEB / (name or "index.html"))
