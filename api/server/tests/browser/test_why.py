from playwright.sync_api import expect

from looking import panel, rows
from service import secret

POD = "/#/objects/default/Pod/shop/web"
DEPLOYMENT = "/#/objects/default/Deployment/shop/web"
QUESTION = "Would a change to another object wake it?"


def ask(page, text):
    box = page.get_by_role("combobox", name="The object that changes")
    box.fill(text)
    box.press("Enter")


def test_why_follows_a_request_from_its_cause_to_its_failure(page, service, pods):
    page.goto(POD)
    why = panel(page, "Why it ran")
    expect(why).to_contain_text("ready")
    expect(why).to_contain_text("no worker")
    service.work("pods")
    expect(why).to_contain_text("idle")

    service.send(secret("db", "two"))
    service.work("pods", outcome="retry", error="the database is down", requeueAfter="1h")
    expect(rows(page, "Why it ran")).to_contain_text(["the database is down", "done"])
    expect(rows(page, "Why it ran").first).to_contain_text(
        "update Secret shop/db via k8s.pod-secret"
    )
    expect(why).to_contain_text("delayed")
    expect(why).to_contain_text("due in 59m")


def test_a_suggested_object_that_wakes_it_is_shown_with_the_path(page, service, pods):
    service.work("pods")
    page.goto(POD)
    page.get_by_role("combobox", name="The object that changes").fill("db")
    page.get_by_role("option", name="Secret shop/db").click()
    expect(panel(page, QUESTION)).to_contain_text("Yes, every change")
    page.reload()
    expect(page.locator(".chain")).to_contain_text("Pod shop/web─ k8s.pod-secret →Secret shop/db")


def test_an_object_that_does_not_always_wake_it_is_shown_with_the_obstacle(page, service, sample):
    service.work("reloader")
    page.goto(DEPLOYMENT)
    for changed, verdict, obstacle in [
        ("Secret/db-credentials", "Only some changes", "filter"),
        ("ServiceAccount/web", "No", "unfollowed-edge"),
        ("Secret/shop/unrelated", "No", "no-edge"),
    ]:
        ask(page, changed)
        expect(panel(page, QUESTION).locator(".obstacles")).to_contain_text(obstacle)
        expect(panel(page, QUESTION).get_by_text(verdict, exact=True)).to_be_visible()


def test_a_wrong_question_is_told_what_is_wrong_and_spoils_nothing_else(page, pods, tolerated):
    tolerated.append("status of 400")
    page.goto(POD)
    ask(page, "Secrte/db")
    expect(panel(page, QUESTION).get_by_role("alert")).to_contain_text("did you mean Secret")
    expect(panel(page, "Dependencies")).to_contain_text("shop/db")


def test_a_kind_without_a_controller_says_so(page, pods):
    page.goto("/#/objects/default/Secret/shop/db?changed=Pod/web")
    expect(panel(page, "Why it ran")).to_contain_text("No controller is for this kind.")
    expect(panel(page, QUESTION)).to_contain_text("no-controller")
