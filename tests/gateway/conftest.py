from types import SimpleNamespace

import pytest
import trustme

from tests.gateway.support import Gateway, plain_channel


@pytest.fixture(scope="module")
def gateway():
    with Gateway() as running:
        yield running


@pytest.fixture
def connection(gateway):
    with plain_channel(gateway.address) as opened:
        yield opened


@pytest.fixture(scope="session")
def pems(tmp_path_factory):
    """A certificate for 127.0.0.1 alone, with its key and authority, and an unrelated pair of those."""
    folder, authority, stranger = tmp_path_factory.mktemp("pems"), trustme.CA(), trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    blobs = {
        "authority": authority.cert_pem,
        "certificate": issued.cert_chain_pems[0],
        "key": issued.private_key_pem,
        "other_authority": stranger.cert_pem,
        "other_key": stranger.private_key_pem,
    }
    for name, blob in blobs.items():
        blob.write_to_path(folder / name)
    return SimpleNamespace(**{name: folder / name for name in blobs})
