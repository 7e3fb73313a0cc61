"""The wire protocol: messages, their validation, limits and topics. See docs/protocol.md."""
