import subprocess
import sys

from playwright.sync_api import expect

from inkbus.cli.samples import SAMPLES
from tests.support.browser import Hand, strokes
from tests.support.drawings import ROOT
from tests.support.gateway import Gateway
from tests.support.programs import free_address, running

EXAMPLE = (ROOT / "clients" / "web" / "example.html").read_text()

TWO_CANVASES = """async ([gateway, drawings]) => {
  const { Client } = await import(`${gateway}/static/client/inkbus.js`);
  const client = new Client(gateway);
  const canvases = await Promise.all(["left", "right"].map((name) => client.open(name)));
  const last = canvases.map((canvas, i) => drawings[i].map((points) => canvas.addStroke(points)).at(-1));
  return (await Promise.all(last)).map(({ canvas, labels }) => [canvas, labels[0].label]);
}"""


def test_a_page_of_30_lines_on_another_origin_draws_and_guesses(browser, daemon, tmp_path):
    assert len(EXAMPLE.splitlines()) <= 30
    site = free_address()
    host, port = site.split(":")
    serve = sys.executable, "-u", "-m", "http.server", port, "--bind", host, "--directory", tmp_path
    with (
        running(*serve, stdout=subprocess.PIPE) as server,
        Gateway(daemon, "--allow-origin", f"http://{site}") as gateway,
        browser.new_page() as page,
    ):
        (tmp_path / "index.html").write_text(EXAMPLE.replace("http://127.0.0.1:8345", gateway.url))
        assert server.stdout.readline().startswith(b"Serving")
        page.goto(f"http://{site}")
        Hand(page).draw([*SAMPLES["envelope"], [(0, 250), (250, 250)]])
        page.click("#undo")
        expect(strokes(page)).to_have_count(2)
        expect(page.locator("#guess")).to_contain_text("envelope")
        page.click("#clear")
        expect(page.locator("#guess")).to_have_text("")

        named = page.evaluate(TWO_CANVASES, [gateway.url, [SAMPLES["sun"], SAMPLES["umbrella"]]])
        assert named == [["left", "sun"], ["right", "umbrella"]]
