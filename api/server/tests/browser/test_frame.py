from playwright.sync_api import expect

from looking import expect_title, link, panel, rows, settle
from service import pod, secret

LIGHT, DARK = "rgb(246, 247, 249)", "rgb(15, 18, 24)"


def test_the_theme_follows_the_system_until_it_is_toggled(page):
    body, toggle = page.locator("body"), page.get_by_role("button", name="Dark theme")
    page.goto("/")
    expect(body).to_have_css("background-color", LIGHT)
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", DARK)
    expect(toggle).to_have_attribute("aria-pressed", "true")
    toggle.click()
    page.reload()
    expect(body).to_have_css("background-color", LIGHT)
    toggle.click()
    page.emulate_media(color_scheme="light")
    expect(body).to_have_css("background-color", LIGHT)


def test_the_graph_can_be_walked_with_the_keyboard_alone(page, pods):
    page.goto("/#/objects/default/Secret/shop/db")
    settle(page)
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Skip to content")).to_be_focused()
    for key in ["Enter", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect_title(page, "shop/web")
    settle(page)
    page.keyboard.press("Tab")
    expect(panel(page, "Dependencies").get_by_role("link").first).to_be_focused()


def test_no_view_is_wider_than_its_window(page, service, sample):
    service.send(pod("p" * 253, "s" * 253), secret("db-credentials", "rotated"))
    service.work("reloader", outcome="retry", error="e" * 500, requeueAfter="1h")
    for view in [
        "",
        "objects",
        "objects/default/Deployment/shop/web?changed=Secret/db-credentials&body=true",
        f"objects/default/Pod/shop/{'p' * 253}",
        "controllers/reloader?rule=true",
        "missing?all=true",
        "hot",
        "lint",
        "sources",
    ]:
        page.goto("about:blank")
        page.goto(f"/#/{view}")
        settle(page)
        for width in [340, 800]:
            page.set_viewport_size({"width": width, "height": 700})
            page.evaluate("() => new Promise(requestAnimationFrame)")
            assert page.evaluate("() => document.documentElement.scrollWidth") <= width, view


def test_an_outage_keeps_what_was_shown_and_ends_by_itself(page, service, pods, tolerated):
    tolerated.append("net::ERR_")
    page.goto("/#/controllers/pods")
    expect(rows(page, "Queue")).to_have_count(1)
    service.stop()
    expect(page.get_by_role("alert")).to_contain_text("The service does not answer.")
    expect(rows(page, "Queue")).to_have_count(1)
    link(page, "Objects").click()
    expect(panel(page, "Matches")).to_contain_text("Waiting for the service")
    service.start()
    expect(rows(page, "Matches")).to_have_count(2)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_failure_shows_its_cause_and_can_be_tried_again(page, tolerated):
    tolerated.extend(["status of 500", "status of 404"])
    page.route("**/v1/lint?*", lambda it: it.fulfill(status=500, body="<h1>Oops</h1>"), times=1)
    page.goto("/#/lint")
    expect(page.get_by_role("alert")).to_contain_text("status 500")
    page.get_by_role("button", name="Try again").click()
    expect(panel(page, "Findings")).to_contain_text("Nothing looks wrong.")
    page.goto("/#/controllers/nobody")
    expect(page.get_by_role("alert").first).to_contain_text("nobody")


def test_the_page_works_behind_a_path_prefix(page, service, pods):
    prefix = f"{service.url}/tools/wakegraph/"
    outside = []

    def proxy(route):
        if route.request.url.startswith(prefix):
            route.continue_(url=route.request.url.replace(prefix, f"{service.url}/"))
        else:
            outside.append(route.request.url)
            route.abort()

    page.route("**/*", proxy)
    page.goto(prefix)
    link(page, "pods").click()
    link(panel(page, "Queue"), "Pod shop/web").click()
    expect(panel(page, "Dependencies")).to_contain_text("shop/db")
    assert page.url.startswith(prefix)
    assert outside == []
