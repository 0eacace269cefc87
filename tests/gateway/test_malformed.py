"""Whatever a client sends, it gets a deliberate status, and a refusal leaves no trace."""

import itertools
from collections import Counter
from random import Random

import grpc
import pytest

from dmo_client import limits
from dmo_client.errors import Code
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc
from tests.gateway import malformed
from tests.gateway.support import OPERATIONS, method, new_host, stream, unary

DELIBERATE = {
    Code.INVALID_ARGUMENT,
    Code.NOT_FOUND,
    Code.ALREADY_EXISTS,
    Code.FAILED_PRECONDITION,
    Code.ABORTED,
    Code.OUT_OF_RANGE,
}
HEALTH = ["/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch"]
GARBLED = b"\xff\xff"
# Those with the most fields come up most often.
MIX = [*OPERATIONS, *["open_tracker", "change", "tell", "report", "recommend"] * 3]


class Trial:
    """One tracker that gets every request, and a twin on another host that gets only the accepted ones."""

    def __init__(self, gateway, connection, exchange, name, **settings):
        self.host, self.twin, self.connection, self.exchange = gateway.host, new_host(), connection, exchange
        self.name, self.settings = f"trackers/{name}", settings
        self.step, self.codes = 0, Counter()
        self.open()

    def open(self):
        opening = malformed.opening(self.name, **self.settings)
        self.uids = [ask(host, opening).open_tracker.tracker.uid for host in (self.host, self.twin)]
        self.batch = pb.Batch()
        self.advance("change")
        assert self.batch.x.values

    def valid(self, operation):
        described = ask(self.twin, rpc.TrackRequest(get_tracker=rpc.GetTrackerRequest(name=self.name)))
        revision = described.get_tracker.tracker.status.revision
        return malformed.valid(operation, self.name, self.batch, self.step, revision)

    def advance(self, operation):
        self.step += 1
        response = self.compare(self.valid(operation))
        assert not response.HasField("error") or response.error.code in DELIBERATE, response.error
        self.keep_batch(response)

    def keep_batch(self, response):
        for reply in (response.change, response.tell, response.ask):
            if reply.batch.x.values:
                self.batch = reply.batch

    def compare(self, request):
        answers = [ask(host, request) for host in (self.host, self.twin)]
        ours, theirs = (answer.SerializeToString(deterministic=True) for answer in answers)
        assert ours.replace(*map(str.encode, self.uids)) == theirs, request
        return answers[0]

    def attempt(self, random, is_unary):
        self.step += 1
        operation = random.choice(MIX)
        request = self.valid(operation)
        for _ in range(random.randint(1, 2)):
            malformed.spoil_fields(getattr(request, operation), random)
        if operation == "watch_fronts":
            # A reader that is up to date would be kept waiting.
            request.watch_fronts.resume_token += "x" * bool(request.watch_fronts.resume_token)
            is_unary = False
        message = getattr(request, operation) if is_unary else request
        payload = message.SerializeToString(deterministic=True)
        if random.random() < 0.25:
            payload = malformed.spoil_bytes(payload, random)
        names = self.names()
        response = unary(self.connection, operation, payload) if is_unary else self.exchange(payload)
        self.codes[response.error.code] += 1
        if response.HasField("error"):
            assert response.error.code in DELIBERATE and response.error.message, (response.error, payload)
            assert self.names() == names
        else:
            message.ParseFromString(payload)
            self.follow(request, response)
        self.compare(rpc.TrackRequest(get_tracker=rpc.GetTrackerRequest(name=self.name)))
        self.compare(rpc.TrackRequest(get_front=rpc.GetFrontRequest(name=self.name, include_prediction=True)))

    def follow(self, request, response):
        if response.HasField("open_tracker"):
            self.try_out(response.open_tracker.tracker)
            return
        ask(self.twin, request)
        self.keep_batch(response)
        if self.name not in self.names():
            self.open()

    def try_out(self, tracker):
        """A definition that was accepted must also run."""
        change = rpc.ChangeRequest(name=tracker.name, context=dict.fromkeys(tracker.problem.context, 1.0))
        assert ask(self.host, rpc.TrackRequest(change=change)).HasField("change"), tracker
        ask(self.host, rpc.TrackRequest(delete_tracker=rpc.DeleteTrackerRequest(name=tracker.name)))

    def names(self):
        listing = ask(self.host, rpc.TrackRequest(list_trackers=rpc.ListTrackersRequest(page_size=1000)))
        return [tracker.name for tracker in listing.list_trackers.trackers]

    def run(self, random, is_unary, attempts):
        for _ in range(attempts):
            self.attempt(random, is_unary)
            # The next batch depends on all the state there is, the random generator included.
            self.advance(random.choice(["tell", "tell", "tell", "change"]))
        self.compare(rpc.TrackRequest(list_fronts=rpc.ListFrontsRequest(name=self.name)))


def ask(host, request):
    return host.send(request.SerializeToString(), 60)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("is_unary", [True, False], ids=["unary", "stream"])
def test_spoiled_requests_get_a_deliberate_status_and_change_nothing(gateway, connection, is_unary, seed):
    # One stream carries them all, so no refusal may end it.
    with stream(connection) as exchange:
        trial = Trial(gateway, connection, exchange, f"{is_unary}-{seed}", detect_changes=seed == 1)
        trial.run(Random(f"{is_unary}-{seed}"), is_unary, attempts=100)
    assert trial.codes[Code.INVALID_ARGUMENT] > 30 and trial.codes[0] > 5


def test_noise_gets_a_deliberate_status(connection):
    random = Random(1)
    with stream(connection) as exchange:
        for _ in range(300):
            noise = random.randbytes(random.randint(0, 40))
            for response in (exchange(noise), unary(connection, random.choice(OPERATIONS), noise)):
                assert response.error.code in DELIBERATE or response.HasField("list_trackers")


def test_deeply_nested_options_are_refused(connection):
    request = malformed.opening("trackers/nested")
    options = request.open_tracker.tracker.settings.predictor.options
    with stream(connection) as exchange:
        for _ in range(60):
            options = options.get_or_create_struct("inner")
            assert exchange(request.SerializeToString()).error.code == Code.INVALID_ARGUMENT


def test_an_error_that_quotes_wide_characters_still_fits_in_a_trailer(connection):
    request = malformed.opening("trackers/wide").open_tracker
    request.tracker.settings.optimizer.name = "\U0001d54f" * 10 * limits.NAME_LENGTH
    for _ in range(20):
        assert (
            unary(connection, "open_tracker", request.SerializeToString()).error.code == Code.INVALID_ARGUMENT
        )


@pytest.mark.parametrize(
    ("path", "payloads"),
    [
        *itertools.product([method("ask"), method("watch_fronts"), *HEALTH], [[], [GARBLED]]),
        ("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", [GARBLED]),
    ],
)
def test_a_garbled_or_missing_message_is_refused_by_every_service(connection, path, payloads):
    with pytest.raises(grpc.RpcError) as refusal:
        list(connection.stream_stream(path)(iter(payloads), timeout=20))
    assert refusal.value.code() is grpc.StatusCode.INVALID_ARGUMENT


def test_an_unknown_method_is_unimplemented(connection):
    with pytest.raises(grpc.RpcError) as refusal:
        connection.unary_unary(method("drop_everything"))(b"", timeout=20)
    assert refusal.value.code() is grpc.StatusCode.UNIMPLEMENTED
