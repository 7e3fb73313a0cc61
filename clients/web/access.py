"""Who may use the gateway: the names that it answers to, the sites that it admits, and its tokens."""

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


def origin_of(text: str) -> str:
    """As a browser spells it in its Origin header."""
    found = re.fullmatch(r"([a-z][a-z0-9+.-]*)://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d+)?/?", text.lower())
    if found is None:
        raise ValueError(
            f"--allow-origin takes a scheme, a host and a port, as in http://localhost:5173, not {text!r}"
        )
    scheme, host, port = found.groups("")
    return f"{scheme}://{host}{'' if (scheme, port) in (('http', ':80'), ('https', ':443')) else port}"


class Access:
    def __init__(self, folder: Path, network: str | None, kiosk: bool) -> None:
        host = self._network = network and network.strip("[]").lower()
        if host is not None and not (_is_address(host) or re.fullmatch(r"[a-z0-9._-]+", host)):
            raise ValueError(f"--network takes this machine's name or address alone, not {network!r}")
        self._kiosk = kiosk
        self._tokens = _tokens(folder / "tokens.json")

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
        """Without a token one may draw, on this machine alone. With a wrong one, nothing."""
        if not token:
            return None if self._network else "pad"
        given = token.encode(errors="replace")
        matches = [role for role, held in self._tokens.items() if hmac.compare_digest(held.encode(), given)]
        return matches[0] if matches else None

    def may_teach(self, role: Role) -> bool:
        return role == "operator" and not self._kiosk

    def links(self, scheme: str, port: int, with_tokens: bool) -> dict[Role, str]:
        host = self._network or LOOPBACK
        if host in ("0.0.0.0", "::"):
            host = socket.gethostname()
        links = {
            role: f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}{PATHS[role]}" for role in ROLES
        }
        if not with_tokens:
            return links
        tokens = dict(self._tokens)
        if not self._network:
            # The pad on this machine is its owner's, unless visitors stand at it.
            tokens["pad"] = "" if self._kiosk else tokens["operator"]
        return {
            role: f"{link}#token={tokens[role]}" if tokens[role] else link for role, link in links.items()
        }


def _tokens(path: Path) -> dict[Role, str]:
    """The stored tokens, and a new one for each that is missing."""
    stored = state.read(path, Tokens) or Tokens(1, {})
    if missing := [role for role in ROLES if role not in stored.tokens]:
        stored.tokens.update((role, secrets.token_urlsafe(24)) for role in missing)
        state.write(path, msgspec.json.format(msgspec.json.encode(stored)))
    return stored.tokens
