"""Who may open which page: the names that the gateway answers to, and its tokens."""

import hmac
import ipaddress
import re
import secrets
import socket
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from inkbus.clients.web import state

Role = Literal["pad", "wall", "operator"]
"""A page, and the token that opens it. The operator's opens all three."""
ROLES: tuple[Role, ...] = get_args(Role)
PATHS: dict[Role, str] = {"pad": "/", "wall": "/wall", "operator": "/operator"}
LOOPBACK = "127.0.0.1"


class Tokens(Struct):
    format: Literal[1]
    tokens: dict[Role, Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_-]{20,}\Z")]]


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


class Access:
    def __init__(self, folder: Path, network: str | None, kiosk: bool) -> None:
        host = self._network = network and network.strip("[]").lower()
        if host is not None and not (_is_address(host) or re.fullmatch(r"[a-z0-9._-]+", host)):
            raise ValueError(f"--network takes this machine's name or address alone, not {network!r}")
        self.tokenless: Role | None = None if network else "pad" if kiosk else "operator"
        """The role of whoever has no token. A kiosk's visitors are at the machine itself."""
        self.tokens = {} if self.tokenless == "operator" else _tokens(folder / "tokens.json")

    @property
    def interface(self) -> str | None:
        """What to bind; None is all. A machine's own name often resolves to loopback on it."""
        if not self._network:
            return LOOPBACK
        return self._network if _is_address(self._network) else None

    def answers_to(self, host: str) -> bool:
        """Refusing other names keeps out a site that points its own name at this machine."""
        if self._network and (host in (self._network, socket.gethostname().lower()) or _is_address(host)):
            return True
        return host in ("localhost", LOOPBACK, "::1")

    def role(self, token: str) -> Role | None:
        given = token.encode()
        matches = [role for role, held in self.tokens.items() if hmac.compare_digest(held.encode(), given)]
        return matches[0] if matches else self.tokenless

    def links(self, scheme: str, port: int, with_tokens: bool) -> dict[Role, str]:
        host = self._network or LOOPBACK
        if host in ("0.0.0.0", "::"):
            host = socket.gethostname()
        links = {
            role: f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}{PATHS[role]}" for role in ROLES
        }
        for role, token in self.tokens.items():
            if with_tokens and role != self.tokenless:
                links[role] += f"#token={token}"
        return links


def _tokens(path: Path) -> dict[Role, str]:
    """The stored tokens, and a new one for each that is missing."""
    stored = state.read(path, Tokens) or Tokens(1, {})
    if missing := [role for role in ROLES if role not in stored.tokens]:
        stored.tokens.update((role, secrets.token_urlsafe(24)) for role in missing)
        state.write(path, msgspec.json.format(msgspec.json.encode(stored)))
    return stored.tokens
