"""The sockets: who may connect, reading requests, and sending replies and updates."""
