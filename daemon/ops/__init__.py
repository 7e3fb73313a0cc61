"""What an operator sees and does: health, metrics, logs, reloads and systemd."""
