"""A package, so that its browser, which holds an event loop, is closed before other tests run."""
