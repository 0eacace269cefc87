"""Who may use the server. The gRPC and the HTTP listener follow the same rules."""

import base64
import hmac
import ipaddress
import ssl
from pathlib import Path

import grpc

from dmo_client import channel
from dmo_service.config import SHORTEST_TOKEN, CannotStart, ServerConfig


class Access:
    """Raises `CannotStart` for any setting that would let strangers in or show them the token."""

    def __init__(self, config: ServerConfig) -> None:
        self.ip = _ip_address(config.host)
        self._token = _token(config)
        self.http_tls: ssl.SSLContext | None = None
        self.grpc_tls: grpc.ServerCredentials | None = None
        if config.behind_tls_proxy and not self.needs_token:
            raise CannotStart("--behind-tls-proxy needs a token: set DMO_TOKEN or --token-file")
        if not self.ip.is_loopback:
            self._check_fit_to_expose(config)
        if config.tls_cert or config.tls_key:
            self._load_tls(config.tls_cert, config.tls_key)

    @property
    def needs_token(self) -> bool:
        return self._token is not None

    def admits(self, authorization: str) -> bool:
        """The token comes as `Bearer TOKEN`, or as the password of `Basic`, which browsers can send."""
        if self._token is None:
            return True
        scheme, _, credentials = authorization.partition(" ")
        try:
            offered = credentials.strip().encode("ascii")
            if scheme.lower() == "basic":
                offered = base64.b64decode(offered, validate=True).partition(b":")[2]
        except ValueError:
            return False
        return scheme.lower() in ("bearer", "basic") and hmac.compare_digest(offered, self._token)

    def _check_fit_to_expose(self, config: ServerConfig) -> None:
        missing = []
        if not self.needs_token:
            missing.append("a token (DMO_TOKEN or --token-file)")
        if not (config.tls_cert or config.behind_tls_proxy):
            missing.append("TLS (--tls-cert and --tls-key, or --behind-tls-proxy if a proxy terminates it)")
        if missing:
            raise CannotStart(f"listening on {self.ip}, beyond loopback, needs {' and '.join(missing)}")

    def _load_tls(self, certificate: Path | None, key: Path | None) -> None:
        if not (certificate and key):
            raise CannotStart("--tls-cert and --tls-key go together")
        self.grpc_tls = grpc.ssl_server_credentials([(_read(key), _read(certificate))])
        self.http_tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            # The empty password keeps OpenSSL from asking at the terminal.
            self.http_tls.load_cert_chain(certificate, key, password="")
        except ssl.SSLError as error:
            raise CannotStart(
                f"{certificate} and {key} are not a PEM certificate and its unencrypted key: {error}"
            ) from error


def _ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    # No name is looked up: what it stands for could change after the check.
    try:
        return ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise CannotStart(f"--host is {host!r}; give an IP address, such as 127.0.0.1 or 0.0.0.0") from None


def _token(config: ServerConfig) -> bytes | None:
    token = config.token
    if config.token_file:
        if token is not None:
            raise CannotStart("both a token and a token file are given; give one")
        token = _read(config.token_file).decode(errors="replace")
    if token is None:
        return None
    try:
        token = channel.checked_token(token)
    except ValueError as error:
        raise CannotStart(str(error)) from None
    if len(token) < SHORTEST_TOKEN:
        raise CannotStart(f"the token has {len(token)} characters; it needs at least {SHORTEST_TOKEN}")
    return token.encode()


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CannotStart(f"cannot read {path}: {error.strerror}") from error
