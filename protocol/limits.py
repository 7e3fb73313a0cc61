"""The protocol's limits. `describe` reports them, and docs/protocol.md explains them."""

VERSION = 1

MAX_MESSAGE_BYTES = 2 * 1024 * 1024
"""Room for a `sync` of a full canvas, with timestamps."""
MAX_FRAME_BYTES = 4 * MAX_MESSAGE_BYTES
"""ZeroMQ hangs up without a word past this, so it lies well above the limit that gets an error."""
MAX_POINTS = 50_000
"""In one canvas, its undo history included, or in one `recognize`."""
MAX_STROKES = 2_000
MAX_HISTORY = 100
"""How many steps can be undone."""
MAX_NAME_LENGTH = 128
"""Characters in a canvas's name, an epoch or a label."""
MAX_LABELS = 10_000
MAX_RESULTS = 100
"""From each index."""
MAX_INDEXES = 100
MAX_COORDINATE = 1e15
MAX_INTEGER = 2**53 - 1
"""For `id`, `seq` and `stroke`: what every language, JavaScript too, holds exactly."""
