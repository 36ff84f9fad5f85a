"""The page against real tokens, and other pages against the service."""

import subprocess

import pytest
from playwright.sync_api import expect

from service import BINARY, PODS, Service, pod


@pytest.fixture
def guarded(tmp_path):
    """A service with tokens, and a reader's token."""
    tokens, rules = tmp_path / "tokens", tmp_path / "rules.yaml"
    rules.write_text("{kind: Controller, name: guarded-pods, for: Pod}")
    token = subprocess.check_output([BINARY, "token", "viewer", "read", "--append", tokens])
    service = Service(tmp_path / "data", "--token-file", tokens, "--rules", rules)
    yield service, token.decode().strip()
    service.stop()


@pytest.fixture
def tab(browser):
    context = browser.new_context()
    yield context.new_page()
    context.close()


def test_a_readers_token_opens_the_page(tab, guarded):
    service, token = guarded
    tab.goto(f"{service.url}/#/controllers")
    tab.get_by_label("Bearer token").fill(token + "0")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("dialog")).to_contain_text("the token is unknown")
    tab.get_by_label("Bearer token").fill(token)
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("link", name="guarded-pods")).to_be_visible()


def test_another_page_can_neither_write_nor_take_requests(tab, service):
    service.apply(PODS)
    service.send(pod("web"))
    # The same service under another name is another site, and this reply has no content policy.
    tab.goto(service.url.replace("127.0.0.1", "localhost") + "/healthz")
    tab.evaluate(
        """async ([url, pod]) => {
            const body = JSON.stringify(pod);
            await fetch(`${url}/v1/events`, {method: "POST", mode: "no-cors", body});
            await fetch(`${url}/v1/controllers/pods/requests`, {mode: "no-cors"}).catch(() => {});
        }""",
        [service.url, pod("planted")],
    )
    assert service.call("status")["objects"] == 1
    assert service.call("controllers/pods")["queue"] == {"ready": 1, "delayed": 0, "leased": 0}
