"""A Linux tablet or touchscreen as a pen. It needs python-evdev, from the extra `pen`."""
