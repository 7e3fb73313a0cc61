from playwright.sync_api import expect

from inkbus.cli.samples import SAMPLES
from tests.support.websocket import Socket

MARKUP = "<img src=x onerror=alert(1)>"


def drawn(client, name, label, **options):
    canvas = client.open(name, **options)
    for stroke in SAMPLES[label]:
        canvas.add_stroke([(1e9 + 1e-3 * x, 1e-3 * y) for x, y in stroke])
    return canvas


def test_the_wall_shows_canvases_old_and_new_until_they_close(visit, gateway, client):
    early = drawn(client, MARKUP, "sun", labels=["sun", "rifle", "cat"])
    wall = visit(gateway.link("wall"))
    expect(wall.locator(".name")).to_have_text(MARKUP)
    expect(wall.locator(".others")).to_have_text("cat")
    late = drawn(client, "late", "umbrella")
    expect(wall.locator(".best")).to_have_text(["sun", "umbrella"])
    for tile in wall.locator(".tile").all():
        expect(tile).to_be_in_viewport(ratio=0.99)
        assert tile.locator("path").bounding_box()["width"] > tile.bounding_box()["width"] / 3
    expect(wall.get_by_role("button")).to_have_count(0)
    early.close()
    expect(wall.locator(".best")).to_have_text(["umbrella"])
    late.clear()
    expect(wall.get_by_text("The wall is yours")).to_be_visible()


def test_a_hidden_canvas_stays_off_the_wall_until_it_is_shown_or_opened_anew(visit, gateway, client):
    drawn(client, "one", "sun")
    drawn(client, "two", "umbrella")
    wall, operator = visit(gateway.link("wall")), visit(gateway.link("operator"))
    for button, left in ("Hide one", ["two"]), ("Hide two", []), ("Show two", ["two"]):
        operator.get_by_role("button", name=button).click()
        expect(wall.locator(".name")).to_have_text(left)

    gateway.stop()
    gateway.start()
    with Socket(gateway, "wall", token=gateway.token("wall")) as plain:
        drawn(client, "last", "envelope")
        assert "one" not in {message.get("canvas") for message in plain.until("ink", canvas="last")}
    expect(operator.get_by_role("button", name="Show one")).to_be_visible()
    drawn(client, "one", "house")
    expect(wall.locator(".tile", has_text="house").locator(".name")).to_have_text("one")
