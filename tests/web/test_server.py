"""The server and the script that all pages share, on a site that only keeps a list."""

import psutil
import pytest
from jinja2 import ChoiceLoader, DictLoader
from playwright.sync_api import expect

from spacy_pu.errors import InputError, warn
from spacy_pu.io.pages import templates
from spacy_pu.web.app import FormText, Index, Uploads, download, make_app, page, reply
from spacy_pu.web.server import Server

PAGE = """{% extends "base.html" %}{% block content %}
<p id="items">{{ items|join(",") }}</p>
<form method="post" action="add">
<input name="item" aria-label="Item" value="x" data-key="n"><button data-key="a">Add</button>
</form>
<form method="post" action="download"><button>Download</button></form>{% endblock %}"""


def make_site(items):
    site = make_app("List", {"": "First", "second": "Second"})

    @site.get("/")
    @site.get("/second")
    def show():
        return page("list.html", items=items)

    @site.get("/number")
    def number(number: Index):
        return page("list.html", items=[number])

    @site.post("/add")
    def add(item: FormText):
        if item == "bad":
            raise InputError("<b>This</b> is bad.", "Pass --mend.", page_remedy="Mend it.")
        if item == "bug":
            raise OSError("disk I/O error")
        items.append(item)
        return reply(f"Added {item}.")

    @site.post("/upload")
    def upload(files: Uploads):
        for path in files:
            items.append((path, path.read_text()))
            warn("This is short.", path, 1, remedy="Pass --pad.", page_remedy="Pad it.")
        return reply()

    @site.post("/download")
    def save():
        warn("A cell was cut.")
        return download("list.txt", lambda path: path.write_text(",".join(items)))

    return site


@pytest.fixture(autouse=True)
def _list_template(monkeypatch):
    loader = ChoiceLoader([DictLoader({"list.html": PAGE}), templates.loader])
    monkeypatch.setattr(templates, "loader", loader)


@pytest.fixture
def items():
    return []


@pytest.fixture
def client(serve, items):
    return serve(make_site(items))


def test_it_listens_on_loopback_only(client):
    listening = [c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"]
    assert [address.ip for address in listening if address.port == client.port] == ["127.0.0.1"]


def test_a_taken_port_is_an_input_error(client):
    with pytest.raises(InputError, match=f"Port {client.port} cannot be used .* another --port"):
        Server(client.port)


def test_every_request_needs_the_token(client, items):
    for root in ["/", "/%C3%A9/", f"{client.root[:-2]}/", f"{client.root[:-1]}0/", "/x/../"]:
        for path in ["", "alive", "static/site.js"]:
            response = client.get(root + path)
            assert response.status == 403 and client.root[1:-1] not in response.text
        assert client.post(root + "add", item="x").status == 403
    assert items == []
    assert client.get(client.root[:-1]).headers["Location"] == client.address


def test_other_hosts_and_origins_are_refused(client, items):
    own = f"127.0.0.1:{client.port}"
    hosts = ["example.invalid", f"example.invalid:{client.port}", "127.0.0.1", f"{own}.invalid", ""]
    origins = ["null", "http://example.invalid", f"{own}", f"https://{own}", f"http://{own}0"]
    for headers in [*({"Host": host} for host in hosts), *({"Origin": o} for o in origins)]:
        assert client.get("", headers).status == 403, headers
        assert client.post("add", headers, item="x").status == 403, headers
    assert client.post("add", {"Origin": f"http://{own}"}, item="mine").status == 200
    assert items == ["mine"]


def test_every_response_forbids_foreign_content_and_framing(client):
    for path in ["", "static/site.js", "missing", "/"]:
        headers = client.get(path).headers
        policy = headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and headers["Referrer-Policy"] == "same-origin"


def test_a_get_changes_nothing_and_reads_no_other_files(client, items):
    assert client.get("add?item=x").status == 405 and items == []
    assert client.get("static/../server.py").status == 404


def test_a_bad_number_gets_a_page_that_says_so(client):
    for text in ["x", "nan", "1.5", "-1", "1e99", ""]:
        response = client.get(f"number?number={text}")
        assert response.status == 400 and "The field “number” cannot be" in response.text
    assert client.post("add").json == {
        "error": "The field “item” is empty. Fill it in, and try again."
    }


def test_fastapis_own_pages_are_off(client):
    for path in ["docs", "redoc", "openapi.json"]:
        assert client.get(path).status == 404


def test_oversized_forms_are_refused(client, items):
    assert client.upload("upload", *[("a.ris", b"")] * 1001).status == 400
    assert client.post("add", item="x" * (2**20 + 1)).status == 400
    assert items == []


def test_a_download_shows_its_warnings(tab, client):
    tab.goto(client.address)
    tab.get_by_role("button", name="Download").click()
    expect(tab.locator("#problem")).to_contain_text("A cell was cut.")


def test_uploads_keep_their_names_and_are_removed(client, items):
    files = [("../../a.ris", b"one"), ("a.ris", b"two"), ("..", b""), ("é" * 300 + ".csv", b"")]
    notes = client.upload("upload", *files).json["warnings"]
    assert [(path.name, text) for path, text in items[:2]] == [("a.ris", "one"), ("a.ris", "two")]
    assert items[3][0].suffix == ".csv"
    assert notes[0] == "a.ris, line 1: This is short. Pad it."
    assert not any(path.parent.exists() for path, _ in items)
    assert "No file was chosen" in client.upload("upload", ("", b"")).json["error"]


def test_two_servers_in_one_browser_stay_apart(tab, client, serve, items):
    other_items = []
    other, other_tab = serve(make_site(other_items)), tab.context.new_page()
    tab.goto(client.address)
    other_tab.goto(other.address)
    for one in (tab, other_tab):
        one.keyboard.press("a")
        expect(one.locator("#items")).to_have_text("x")
    assert items == other_items == ["x"]
    assert other.get(client.root).status == 403 and tab.context.cookies() == []


def test_keys_work_except_in_a_box_or_when_turned_off(tab, client, items):
    tab.goto(client.address)
    for key in ["n", "End", "a", "Escape", "Control+a", "A"]:
        tab.keyboard.press(key)
    expect(tab.get_by_role("status")).to_have_text("Added xa.")
    tab.keyboard.type("g2")
    expect(tab.locator("[aria-current]")).to_have_text("Second")
    tab.wait_for_load_state()
    tab.keyboard.press("?")
    expect(tab.get_by_role("dialog")).to_contain_text("Add")
    tab.get_by_label("Use these keys").uncheck()
    tab.keyboard.press("Escape")
    tab.keyboard.press("a")
    tab.get_by_label("Item").fill("last")
    tab.keyboard.press("Enter")
    expect(tab.locator("#items")).to_have_text("xa,last")


def test_a_failed_save_and_a_lost_server_are_reported(tab, client, items):
    tab.goto(client.address)
    for item, message in [("bad", "<b>This</b> is bad. Mend it."), ("bug", "disk I/O error")]:
        tab.get_by_label("Item").fill(item)
        tab.get_by_label("Item").evaluate("field => field.form.requestSubmit()")
        expect(tab.locator("#problem")).to_contain_text(message)
        expect(tab.locator("#problem strong")).to_have_text("Not saved.")
        expect(tab.get_by_label("Item")).to_have_value(item)
    client.stop()
    expect(tab.locator("#connection")).to_contain_text("spacy-pu has stopped")
    tab.get_by_role("button", name="Add").click()
    expect(tab.locator("#problem")).to_contain_text("Not saved.The server did not answer.")
    assert items == []
