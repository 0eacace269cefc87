"""Tokens and TLS, on both listeners and in both clients."""

import base64
import subprocess

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from dmo_client import InvalidArgument, Unauthenticated, Unavailable, aio, channel, connect, wire
from dmo_client.errors import Code
from dmo_service.config import CannotStart, ServerConfig
from dmo_service.gateway.access import Access
from tests.gateway.support import OPERATIONS, TOKEN, Gateway, fetch, plain_channel, scrape, unary
from tests.servers import DMO
from tests.service.support import LINE

# Reserved for documentation. Every use of it here is refused before any socket is opened.
ELSEWHERE = "192.0.2.1"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def gateway(pems):
    with Gateway(token=TOKEN, tls_cert=pems.certificate, tls_key=pems.key) as running:
        yield running


@pytest.fixture
def connection(gateway, pems):
    credentials = grpc.ssl_channel_credentials(pems.authority.read_bytes())
    with grpc.secure_channel(gateway.address, credentials, channel.OPTIONS) as opened:
        yield opened


@pytest.fixture(params=["blocking", "asyncio"])
def open_line(request, gateway, name):
    """Connects with those arguments, and gives the size of a new tracker's first batch."""

    def blocking(target, **arguments):
        with connect(target, **arguments) as client:
            return len(client.open(name, LINE, population=5).change().x)

    async def awaited(target, **arguments):
        async with aio.connect(target, **arguments) as client:
            return len((await (await client.open(name, LINE, population=5)).change()).x)

    if request.param == "blocking":
        return blocking
    return lambda target, **arguments: gateway.run(awaited(target, **arguments))


def basic(credentials):
    return f"Basic {base64.b64encode(credentials.encode()).decode()}"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", ELSEWHERE])
def test_beyond_loopback_both_a_token_and_tls_are_needed(host, pems):
    tls = {"tls_cert": pems.certificate, "tls_key": pems.key}
    for settings, cause in (
        ({}, "a token .* and TLS"),
        ({"token": TOKEN}, "needs TLS"),
        (tls, "needs a token"),
        ({"behind_tls_proxy": True}, "needs a token"),
    ):
        with pytest.raises(CannotStart, match=cause):
            Access(ServerConfig(host=host, **settings))
    # This only checks the settings; it binds nothing.
    assert Access(ServerConfig(host=host, token=TOKEN, **tls)).grpc_tls
    assert Access(ServerConfig(host=host, token=TOKEN, behind_tls_proxy=True)).needs_token


def test_unsound_settings_are_refused_by_name(pems, tmp_path):
    (tmp_path / "empty").write_text("\n")
    for settings, cause in (
        ({"host": "plant.example"}, "give an IP address"),
        ({"token": "short"}, "at least 16"),
        ({"token": f"{TOKEN} {TOKEN}"}, "without spaces"),
        ({"token_file": tmp_path / "empty"}, "must be 1 to"),
        ({"token_file": tmp_path / "absent"}, "cannot read .*absent"),
        ({"token": TOKEN, "token_file": tmp_path / "empty"}, "give one"),
        ({"tls_key": pems.key}, "go together"),
        ({"tls_cert": pems.certificate, "tls_key": pems.other_key}, "not a PEM certificate and its"),
        ({"tls_cert": tmp_path / "empty", "tls_key": pems.key}, "not a PEM certificate and its"),
    ):
        with pytest.raises(CannotStart, match=cause) as refusal:
            Access(ServerConfig(**settings))
        assert TOKEN not in str(refusal.value)


def test_the_command_refuses_before_it_touches_anything(tmp_path):
    command = [*DMO, "serve", "--host", ELSEWHERE, "--data", tmp_path / "data"]
    refusal = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert refusal.returncode == 1
    assert refusal.stderr.startswith(f"dmo: listening on {ELSEWHERE}, beyond loopback, needs a token")
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    "offer",
    [None, "", TOKEN, "Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", f"Digest {TOKEN}", "Basic !"],
)
def test_nothing_is_served_without_the_token(gateway, connection, pems, offer):
    headers, submitted = {} if offer is None else {"authorization": offer}, gateway.submitted
    for operation in (*OPERATIONS, "track", "no_such_method"):
        assert (
            unary(connection, operation, b"", metadata=[*headers.items()]).error.code == Code.UNAUTHENTICATED
        )
    for path in ("/", "/metrics", "/healthz/../metrics", "/absent"):
        response = fetch(gateway.url + path, headers, pems.authority)
        assert (response.status, response.headers["WWW-Authenticate"]) == (401, 'Basic realm="dmo"')
    assert gateway.submitted == submitted


def test_reflection_needs_the_token(gateway, connection, pems):
    with pytest.raises(grpc.RpcError) as refusal:
        ProtoReflectionDescriptorDatabase(connection).get_services()
    assert refusal.value.code() is grpc.StatusCode.UNAUTHENTICATED
    credentials = grpc.composite_channel_credentials(
        grpc.ssl_channel_credentials(pems.authority.read_bytes()), grpc.access_token_call_credentials(TOKEN)
    )
    with grpc.secure_channel(gateway.address, credentials, channel.OPTIONS) as trusted:
        assert wire.SERVICE in ProtoReflectionDescriptorDatabase(trusted).get_services()


def test_health_needs_no_token(gateway, connection, pems):
    answer = health_pb2_grpc.HealthStub(connection).Check(health_pb2.HealthCheckRequest(), timeout=60)
    assert answer.status == answer.SERVING
    assert fetch(f"{gateway.url}/healthz", authority=pems.authority).status == 200


def test_a_browser_gives_the_token_as_its_password(gateway, pems):
    def status(authorization, **more):
        return fetch(
            f"{gateway.url}/metrics", {"Authorization": authorization, **more}, pems.authority
        ).status

    assert status(basic(f"anyone:{TOKEN}")) == status(basic(f":{TOKEN}"), Host="plant.example") == 200
    assert status(basic(f"{TOKEN}:")) == status(basic(TOKEN)) == status("Bearer \xe9") == 401
    embedded = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"}
    assert status(basic(f":{TOKEN}"), **embedded) == 403
    assert status(basic(f":{TOKEN}"), **embedded | {"Sec-Fetch-Mode": "navigate"}) == 200


def test_a_client_with_the_token_and_the_authority_is_served(gateway, pems, open_line):
    assert open_line(gateway.address, token=f"{TOKEN}\n", tls=pems.authority) == 5


@pytest.mark.parametrize("token", [None, "not-the-token"])
def test_a_wrong_token_is_not_retried(gateway, pems, open_line, token):
    def denials():
        return scrape(gateway.url, headers=BEARER, authority=pems.authority)["dmo_denials_total", "grpc"]

    before = denials()
    with pytest.raises(Unauthenticated, match="token is missing or wrong"):
        open_line(gateway.address, token=token, tls=pems.authority)
    assert denials() == before + 1


def test_a_wrong_certificate_is_named_as_the_cause(gateway, pems, open_line):
    by_name = gateway.address.replace("127.0.0.1", "localhost")
    for target, tls in (
        (gateway.address, pems.other_authority),
        (gateway.address, True),
        (by_name, pems.authority),
    ):
        with pytest.raises(Unauthenticated, match=r"certificate of .* is not trusted"):
            open_line(target, token=TOKEN, tls=tls)


def test_a_client_without_tls_is_told_of_it(gateway, open_line):
    with pytest.raises(Unavailable, match="pass tls="):
        open_line(gateway.address, token=TOKEN, timeout=1)
    with plain_channel(gateway.address) as plain:
        assert unary(plain, "list_trackers", b"").error.code == Code.UNAVAILABLE
    with pytest.raises(ConnectionError):
        fetch(gateway.url, BEARER)


@pytest.mark.parametrize(
    "target",
    [
        f"{ELSEWHERE}:50051",
        "localhost.example:50051",
        "127.0.0.1.example:50051",
        f"127.0.0.1:1@{ELSEWHERE}:1",
        f"ipv4:127.0.0.1:1,{ELSEWHERE}:1",
        f"dns://{ELSEWHERE}/localhost:1",
        "[2001:db8::1]:50051",
    ],
)
def test_a_token_does_not_leave_loopback_in_clear_text(target):
    with pytest.raises(InvalidArgument, match="clear text"):
        channel.Endpoint(target, TOKEN, tls=False)
    assert channel.Endpoint(target, TOKEN, tls=True).credentials


@pytest.mark.parametrize("target", ["localhost:1", "LOCALHOST:1", "127.0.0.1:1", "127.8.0.1:1", "[::1]:1"])
def test_on_loopback_a_token_needs_no_tls(target):
    assert channel.Endpoint(target, TOKEN, tls=False).metadata


def test_bad_arguments_are_named(gateway, pems, open_line, tmp_path):
    for arguments, cause in (
        ({"token": "two\nlines"}, "the token must be"),
        ({"token": b"bytes"}, "the token must be"),
        ({"tls": tmp_path / "absent"}, "absent"),
        ({"tls": pems.key}, "PEM CA file"),
    ):
        with pytest.raises(InvalidArgument, match=cause):
            open_line(gateway.address, **arguments)
