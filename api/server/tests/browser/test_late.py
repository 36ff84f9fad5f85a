"""The view of late reactions, on the finding that the demo makes."""

import os
import subprocess

import pytest
from playwright.sync_api import expect

from service import BINARY


class Demo:
    def __init__(self, scratch) -> None:
        self.process = subprocess.Popen(
            [BINARY, "demo", "--keep"],
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"TMPDIR": str(scratch)},
        )
        line = next(it for it in self.process.stdout if "WAKEGRAPH_SERVER=" in it)
        self.url = line.split("=")[1].strip()


@pytest.fixture
def service(tmp_path):
    demo = Demo(tmp_path)
    yield demo
    demo.process.terminate()
    demo.process.communicate()


def test_a_finding_shows_its_example_its_rule_and_its_watch(page):
    page.goto("/")
    page.get_by_role("navigation").get_by_role("link", name="Late").click()
    finding = page.get_by_role("region", name="db-operator: Database.db.example.com")
    expect(finding).to_contain_text("data.password behind database-secret.db.example.com")
    expect(finding.get_by_role("row").last).to_contain_text("63s")
    expect(finding.locator("pre")).to_contain_text("fields: [data.password]")

    finding.get_by_role("link", name="Go", exact=True).click()
    expect(finding.locator("pre")).to_contain_text("func WatchSecretForDatabase")
    page.set_viewport_size({"width": 340, "height": 700})
    page.evaluate("() => new Promise(requestAnimationFrame)")
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 340

    finding.get_by_role("link", name="Secret shop/users").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("shop/users")
