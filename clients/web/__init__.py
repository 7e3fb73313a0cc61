"""The pad, the wall and the game, and the gateway between them and the daemon. See docs/web-api.md."""
