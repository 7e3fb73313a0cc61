import pytest
from playwright.sync_api import expect

from inkbus.clients import Client
from inkbus.clients.web.lists import DEFAULT_UNFIT
from tests.support.browser import CHROMIUM, chromium
from tests.support.daemon import QuickDaemon
from tests.support.drawings import HOUSE
from tests.support.gateway import Gateway

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def daemon():
    """Not the shared one: these tests teach it, restart it, and count its canvases."""
    with QuickDaemon(settings="indexes = []") as running:
        with Client(running.listen, timeout=240) as client:
            for mode in client.describe().modes:  # A mode's first use may have to compile its kernels.
                client.recognize(HOUSE, mode=mode)
        yield running


@pytest.fixture(scope="package")
def gateway(daemon):
    with Gateway(daemon) as running:
        yield running


@pytest.fixture(scope="package")
def kiosk(daemon, tmp_path_factory):
    names, unfit = (tmp_path_factory.mktemp("lists") / name for name in ("names.csv", "unfit.txt"))
    table = "label;name\nhouse;Gebäude\nbarn;Gebäude\nUndo;Zurück\nA house, a cat, a sailboat…;Ein Haus…\n"
    table += "(language);de\nTools;Werkzeuge\n"
    table += "smiley face;Ein von Ohr zu Ohr lächelndes Sonntagnachmittagsgesicht\n"
    names.write_text(table, encoding="utf-8-sig")
    unfit.write_text(f"{DEFAULT_UNFIT.read_text()}\numbrella\n")
    lists = "--names", names, "--unfit", unfit
    with Gateway(daemon, "--kiosk", "--pause", "600", *lists) as running:
        yield running


@pytest.fixture(scope="package")
def network(daemon):
    """Set up as for other machines, at an address that is this one's alone."""
    with Gateway(daemon, "--network", "127.0.0.1") as running:
        yield running


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs chromium")
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    """Opens pages, and fails a test in which one throws, breaks its policy, or asks another origin."""
    context = browser.new_context(
        viewport={"width": 900, "height": 600}, reduced_motion="reduce", has_touch=True
    )
    faults = []

    def visit(url, state="live"):
        page, origin = context.new_page(), "/".join(url.split("/")[:3]) + "/"
        own = origin, origin.replace("http", "ws"), "data:", f"blob:{origin}"
        for event in "request", "websocket":
            page.on(event, lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.goto(url)
        expect(page.locator("body")).to_have_attribute("data-state", state)
        return page

    yield visit
    context.close()
    assert faults == []


@pytest.fixture
def pad(visit, gateway):
    return visit(gateway.link("pad"))
