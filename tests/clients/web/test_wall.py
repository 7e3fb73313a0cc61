from contextlib import ExitStack

from playwright.sync_api import expect

from inkbus.cli.samples import SAMPLES
from tests.support.browser import Hand, strokes
from tests.support.gateway import Gateway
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


def test_hiding_follows_a_pads_drawing_and_blocking_follows_the_pad(visit, gateway):
    wall, operator, pad = (visit(gateway.link(page)) for page in ("wall", "operator", "pad"))
    Hand(pad).draw(SAMPLES["envelope"])
    expect(strokes(pad)).to_have_count(2)
    expect(pad.locator("#best")).to_have_text("envelope")
    expect(wall.locator(".best")).to_have_text(["envelope"])
    operator.get_by_role("button", name="Hide").dblclick()
    expect(wall.locator(".tile")).to_have_count(0)
    with pad.expect_popup() as opened:
        pad.evaluate("void open(location.href)")
    expect(operator.locator(".tile.hidden")).to_have_count(2)
    opened.value.close()

    pad.bring_to_front()
    pad.click("#clear")
    Hand(pad).draw(SAMPLES["umbrella"])
    expect(wall.locator(".best")).to_have_text(["umbrella"])
    operator.locator(".tile", has_text="umbrella").get_by_role("button", name="Block").dblclick()
    expect(wall.locator(".tile")).to_have_count(0)
    pad.bring_to_front()
    pad.click("#clear")
    Hand(pad).draw([[(0, 0), (90, 200), (250, 30)]])
    expect(operator.locator(".tile.blocked", has_not_text="umbrella")).to_have_count(1)
    expect(wall.locator(".tile")).to_have_count(0)
    operator.get_by_role("button", name="Unblock").click()
    expect(wall.locator(".tile")).to_have_count(1)


def test_the_operators_tiles_keep_their_places_and_an_unfit_guess_is_flagged(visit, gateway, client):
    wall, operator = visit(gateway.link("wall")), visit(gateway.link("operator"))
    first = drawn(client, "first", "sun")
    expect(operator.locator(".tile")).to_have_count(1)
    drawn(client, "aimed at", "umbrella")
    button = operator.get_by_role("button", name="Hide aimed at")
    place = button.bounding_box()
    first.clear()
    drawn(client, "unfit", "sun", labels=["sword"])
    expect(operator.locator(".name", has_text="first")).to_have_count(0)
    expect(operator.locator(".tile")).to_have_count(2)
    assert button.bounding_box() == place

    expect(operator.locator(".flagged .flag")).to_have_text("Looks like: sword")
    expect(wall.locator(".best")).to_have_text(["umbrella", ""])
    assert "sword" not in wall.content()


def test_each_object_of_a_scene_has_its_caption(visit, kiosk):
    strokes = [*SAMPLES["house"], *([(x + 400, y) for x, y in stroke] for stroke in SAMPLES["sun"])]
    with Socket(kiosk, "pad") as pad:
        pad.sync(strokes, mode="scene", groups=[list(range(len(SAMPLES["house"])))])
        captions = visit(kiosk.link("wall")).locator(".captions")
        house, sun = (captions.get_by_text(name).bounding_box() for name in ("Gebäude", "sun"))
        assert house["x"] + house["width"] < sun["x"]


def test_a_full_wall_shows_only_what_can_be_read(visit, kiosk):
    with ExitStack() as stack:
        pads = [stack.enter_context(Socket(kiosk, "pad")) for _ in range(4)]
        for number in range(40):
            pads[number % 4].sync(SAMPLES["sun"], canvas=str(number))
        wall = visit(kiosk.link("wall"))
        wall.set_viewport_size({"width": 1280, "height": 720})
        expect(wall.locator(".best:visible")).to_have_text(["sun"] * 40)
        sizes = wall.locator(".tile :is(bdi, span):visible").evaluate_all(
            "all => all.map((each) => parseFloat(getComputedStyle(each).fontSize))"
        )
        assert min(sizes) >= 13
        assert "pad-" not in wall.locator("body").text_content()


def test_a_wrong_token_gets_one_message_that_says_where_the_link_is(visit, gateway):
    page = visit(f"{gateway.url}/wall#token=wrong", state="refused")
    expect(page.get_by_role("alert")).to_contain_text("links.txt")
    expect(page.get_by_text("The wall is yours")).to_be_hidden()


def test_a_table_that_excel_saved_translates_the_operators_page(visit, daemon, client, tmp_path):
    long_name = "Regen- und Sonnenschutzgerät für Fußgänger"
    rows = {"(language)": "de", "Hide": "Verbergen", "Live drawings": "Bilder", "umbrella": long_name}
    (names := tmp_path / "names.csv").write_text("".join(f"{a};{b}\n" for a, b in rows.items()), "cp1252")
    with Gateway(daemon, "--names", names) as gateway:
        drawn(client, "one", "umbrella")
        page = visit(gateway.link("operator"))
        expect(page.locator("html")).to_have_attribute("lang", "de")
        expect(
            page.get_by_role("list", name="Bilder").get_by_role("button", name="Verbergen")
        ).to_be_visible()
        expect(page.get_by_text(long_name)).to_be_visible()
        assert page.locator(".best").evaluate("name => name.scrollWidth <= name.clientWidth")
