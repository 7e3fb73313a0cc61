import re
import subprocess
import sys
from typing import get_args

import pytest

from inkbus.protocol import replies, requests
from inkbus.protocol.errors import Code
from tests.support.daemon import Daemon
from tests.support.drawings import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_examples_run(short_folder, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", short_folder)
    examples = [code for page in PAGES for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)]
    assert examples
    with Daemon(own_sockets=False):
        for code in examples:
            done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
            assert done.returncode == 0, code + done.stderr


def test_the_protocol_page_names_every_message_field_and_code():
    messages = [*get_args(requests.Request), *get_args(replies.Reply)]
    words = {
        *Code,
        *(m.__struct_config__.tag for m in messages),
        *(f for m in messages for f in m.__struct_fields__),
    }
    text = (ROOT / "docs" / "protocol.md").read_text()
    assert [word for word in words if f"`{word}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
