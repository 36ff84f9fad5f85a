"""How the page's own files are served."""

import pytest

from service import WEB

TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def test_every_file_is_served_as_it_is_on_disk_and_revalidated(page):
    files = [it for it in WEB.rglob("*") if it.suffix in TYPES]
    tags = set()
    for file in files:
        path = "/" if file.name == "index.html" else f"/web/{file.relative_to(WEB)}"
        reply = page.request.get(path)
        assert reply.body() == file.read_bytes(), path
        assert reply.headers["content-type"].startswith(TYPES[file.suffix])
        assert reply.headers["x-content-type-options"] == "nosniff"
        assert reply.headers["cache-control"] == "no-cache"
        tag = reply.headers["etag"]
        tags.add(tag)
        for held, status in [(tag, 304), (f'"old", W/{tag}', 304), ('"old"', 200)]:
            assert page.request.get(path, headers={"If-None-Match": held}).status == status
    assert len(tags) == len(files) > 1


def test_other_paths_and_methods_are_problems(page):
    for reply, status in [
        (page.request.get("/web/types.d.ts"), 404),
        (page.request.post("/"), 405),
    ]:
        assert reply.json()["status"] == reply.status == status


def test_the_policy_allows_only_own_files_and_no_markup_from_strings(page, tolerated):
    tolerated.append("TrustedHTML")
    policy = page.goto("/").headers["content-security-policy"]
    allowed = dict(it.split(maxsplit=1) for it in policy.split(";"))
    assert allowed["default-src"] == allowed["frame-ancestors"] == "'none'"
    assert set(allowed.values()) == {"'none'", "'self'", "'script'"}
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("() => { document.body.innerHTML = '<b>text</b>' }")
