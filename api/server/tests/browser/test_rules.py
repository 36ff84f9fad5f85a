import json

import pytest
from playwright.sync_api import expect

from looking import link, panel, rows
from service import PODS, RELOADER


@pytest.fixture
def file(tmp_path):
    file = tmp_path / "<b>rules.json"
    file.write_text(json.dumps(PODS))
    return file


@pytest.fixture
def flags(file):
    return ["--rules", file]


def test_a_controller_shows_its_origin_apart_from_its_rule(page, service):
    service.apply(RELOADER)
    page.goto("/#/controllers")
    expect(rows(page, "Queues")).to_contain_text(["file", "api"])
    page.goto("/#/controllers/pods?rule=true")
    expect(page.get_by_text("Origin: file")).to_be_visible()
    expect(panel(page, "Rule")).to_contain_text("k8s.pod-secret")
    expect(panel(page, "Rule")).not_to_contain_text("origin")


def test_a_mistake_in_a_file_is_shown_until_it_is_corrected(page, file):
    file.write_text(json.dumps(PODS | {"wathces": []}))
    page.goto("/")
    expect(page.get_by_role("alert")).to_contain_text("1 rule source could not be applied.")
    link(page, "See why").click()
    cells = rows(page, "Rule sources").locator("td")
    expect(cells).to_contain_text([file.name, "file", "1", "not applied", "wathces"])
    file.write_text(json.dumps(PODS))
    expect(cells).to_have_text([str(file), "file", "1", "applied", ""])
