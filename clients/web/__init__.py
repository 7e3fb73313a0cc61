"""The browser pad, the wall, and the gateway that carries their messages. See docs/pad.md."""
