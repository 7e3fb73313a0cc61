import signal

from playwright.sync_api import expect

from inkbus.cli.samples import SAMPLES
from tests.support.browser import Hand, outlines

FRAME, FLAP = SAMPLES["envelope"]


def test_the_daemon_may_die_in_mid_stroke(pad, visit, gateway, daemon):
    wall = visit(gateway.link("wall"))
    pad.bring_to_front()
    hand = Hand(pad)
    hand.down(FRAME[0])
    hand.move(FRAME[1:3])
    expect(wall.locator(".tile")).to_have_count(1)
    daemon.stop(signal.SIGKILL)
    try:
        expect(pad.locator("#state")).to_have_text("Waiting for the recogniser…")
        expect(wall.locator(".tile")).to_have_count(0)
        hand.move(FRAME[3:])
        hand.up()
        hand.down(FLAP[0])
    finally:
        daemon.start()
    expect(pad.locator("#state")).to_have_text("Live")
    hand.move(FLAP[1:])
    hand.up()
    expect(pad.locator("#best")).to_have_text("envelope")
    expect(wall.locator(".best")).to_have_text("envelope")


def test_the_gateway_may_die_and_leaves_no_second_canvas(pad, gateway, client):
    hand = Hand(pad)
    hand.draw([FRAME])
    expect(pad.locator("#guesses li")).to_have_count(5)
    gateway.stop(signal.SIGKILL)
    try:
        expect(pad.locator("#state")).to_have_text("Reconnecting…")
        hand.draw([FLAP])
    finally:
        gateway.start()
    expect(pad.locator("#best")).to_have_text("envelope")
    assert client.describe().canvases == 1


def test_a_guess_is_dimmed_with_the_reason_while_the_daemon_hangs(pad, daemon):
    hand, verdict = Hand(pad), pad.locator("#verdict")
    hand.draw([FRAME])
    expect(pad.locator("#guesses li")).to_have_count(5)
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        hand.draw([FLAP])
        expect(pad.locator("#state")).to_contain_text("recogniser")
        expect(verdict).not_to_have_css("opacity", "1")
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    expect(pad.locator("#best")).to_have_text("envelope")
    expect(pad.locator("#state")).to_have_text("Live")
    expect(verdict).to_have_css("opacity", "1")


def test_ink_and_history_are_back_after_a_reload_before_the_socket_is(pad):
    hand = Hand(pad)
    hand.draw([FRAME, FLAP])
    whole = outlines(pad)
    pad.keyboard.press("e")
    hand.draw([[(124, 158)]])
    assert outlines(pad) == whole[1:]

    reachable = False
    pad.route_web_socket("**/socket", lambda socket: socket.connect_to_server() if reachable else None)
    pad.reload()
    assert outlines(pad) == whole[1:]
    hand.draw([[(0, 250)]])
    pad.keyboard.press("Control+z")
    pad.keyboard.press("Control+z")
    assert outlines(pad) == whole
    expect(pad.locator("body")).to_have_attribute("data-state", "connecting")

    reachable = True
    pad.reload()
    expect(pad.locator("#best")).to_have_text("envelope")


def test_a_copy_of_the_tab_gets_a_canvas_of_its_own(pad, visit, gateway):
    Hand(pad).draw(SAMPLES["envelope"])
    pad.wait_for_function("() => sessionStorage.drawing.split('true').length === 3")
    with pad.expect_popup() as opened:
        pad.evaluate("void open(location.href)")
    expect(opened.value.locator("#best")).to_have_text("envelope")
    expect(visit(gateway.link("wall")).locator(".best")).to_have_text(["envelope", "envelope"])
