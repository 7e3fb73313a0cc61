import subprocess
import sys

import pytest
from playwright.sync_api import expect

from inkbus.cli.samples import SAMPLES
from tests.support.browser import Hand, strokes
from tests.support.drawings import ROOT
from tests.support.gateway import Gateway
from tests.support.node import needs_node, printed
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


@needs_node
def test_node_reaches_a_gateway_by_its_link_and_is_told_of_a_wrong_token(network):
    if "experimental-websocket" not in subprocess.check_output(["node", "--help"], text=True):
        pytest.skip("needs a Node.js that has WebSocket")
    script = """
    import { Client } from "./inkbus.js";
    const [links, strokes] = JSON.parse(process.argv[1]);
    for (const client of links.map((link) => new Client(link))) {
      const answer = await client.recognize(strokes).then(({ labels }) => labels[0].label, (e) => e.code);
      console.log(JSON.stringify(answer));
      client.close();
    }"""
    links = network.link("pad"), f"{network.url}/#token=wrong"
    assert printed(script, links, SAMPLES["sun"], flags=["--experimental-websocket"]) == ["sun", "forbidden"]
