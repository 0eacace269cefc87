"""The compose file and the chart start `dmo` in ways that it accepts."""

import json
import re
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import pytest
import typer
import yaml

from dmo_service.cli.main import app
from dmo_service.config import ServerConfig
from dmo_service.gateway.access import Access
from dmo_service.store import database

DEPLOY = Path(__file__).parents[2] / "deploy"
CHART, EXAMPLES = DEPLOY / "helm/dmo-service", DEPLOY / "helm/examples"
IMAGE_SETTINGS = dict(re.findall(r"(DMO_\w+)=(\S+)", (DEPLOY / "Dockerfile").read_text()))

needs_helm = pytest.mark.skipif(not shutil.which("helm"), reason="helm is not installed")
needs_compose = pytest.mark.skipif(
    not shutil.which("docker-compose"), reason="docker-compose is not installed"
)


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A copy of deploy/ in which make-secrets.sh has run."""
    folder = tmp_path_factory.mktemp("deploy")
    for name in ("compose.yaml", "make-secrets.sh"):
        shutil.copy(DEPLOY / name, folder)
    output(folder / "make-secrets.sh", "plant.example")
    return folder


def parsed(arguments, environment):
    """The settings of `dmo node`, and those of a `dmo serve` beside it. Every DMO_* variable must be read."""
    commands, found, known = typer.main.get_command(app).commands, {}, set(IMAGE_SETTINGS)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (IMAGE_SETTINGS | environment).items():
            patch.setenv(name, value)
        while arguments:
            name, *flags = arguments
            found[name] = commands[name].make_context(name, flags).params
            known |= {parameter.envvar for parameter in commands[name].params}
            program, *arguments = found[name].get("command") or ["dmo"]
            assert program == "dmo"
    assert {name for name in environment if name.startswith("DMO_")} <= known
    return found


def access(settings, mounted):
    """What a gateway with these settings would enforce, given its mounted files by path. Binds nothing."""
    files = {
        key: mounted[str(settings[key])] for key in ("token_file", "tls_cert", "tls_key") if settings[key]
    }
    return Access(ServerConfig(host=settings["host"], behind_tls_proxy=settings["behind_tls_proxy"], **files))


@needs_compose
def test_the_compose_services_start_as_their_roles(prepared):
    project = json.loads(
        output("docker-compose", "--file", prepared / "compose.yaml", "config", "--format=json")
    )
    services = project["services"]
    head, worker, gateway = (
        parsed(services[role]["command"], services[role]["environment"])
        for role in ("head", "worker", "gateway")
    )
    assert [role["node"]["cpus"] for role in (head, worker, gateway)] == [0, 2, 0]
    assert worker["node"]["join"] == gateway["node"]["join"] == f"head:{head['node']['port']}"
    assert services["head"]["image"].endswith(f":{version('dmo-service')}")

    mounted = {
        secret["target"]: Path(project["secrets"][secret["source"]]["file"])
        for secret in services["gateway"]["secrets"]
    }
    rules = access(gateway["serve"], mounted)
    assert rules.needs_token and rules.grpc_tls and rules.ip.is_unspecified
    store = database.parse(gateway["serve"]["store"])
    assert store.password == services[store.host]["environment"]["POSTGRES_PASSWORD"]

    published = {
        (port["host_ip"], port["target"]) for one in services.values() for port in one.get("ports", [])
    }
    assert published == {("127.0.0.1", gateway["serve"][port]) for port in ("port", "http_port")}


def test_secrets_are_private_and_never_replaced(prepared):
    before = (prepared / ".env").read_text()
    assert subprocess.run([prepared / "make-secrets.sh"], capture_output=True).returncode == 1
    assert (prepared / ".env").read_text() == before
    assert [(prepared / name).stat().st_mode & 0o077 for name in (".env", "secrets")] == [0, 0]


def rendered(example, *flags):
    text = output("helm", "template", "plant", CHART, "--values", EXAMPLES / f"{example}.yaml", *flags)
    return {resource["kind"]: resource for resource in yaml.safe_load_all(text)}


def started(group):
    (container,) = group["template"]["spec"]["containers"]
    # Kubernetes fills in those that have no value.
    return parsed(container["args"], {entry["name"]: entry.get("value", "3") for entry in container["env"]})


@needs_helm
@pytest.mark.parametrize("example", ["minimal", "behind-proxy"])
def test_the_charts_pods_start_as_their_roles(prepared, example):
    resources = rendered(example)
    name, cluster = resources["RayCluster"]["metadata"]["name"], resources["RayCluster"]["spec"]
    groups = [cluster["headGroupSpec"], *cluster["workerGroupSpecs"]]
    head, worker, gateway = map(started, groups)
    assert [role["node"]["cpus"] for role in (head, worker, gateway)] == [0, 3, 0]
    assert worker["node"]["join"] == gateway["node"]["join"] == f"{name}-head-svc:{head['node']['port']}"
    assert resources["Service"]["spec"]["selector"] == {"ray.io/cluster": name, "ray.io/group": "gateway"}

    pod = groups[2]["template"]["spec"]
    (container,) = pod["containers"]
    mounted = {
        f"{container['volumeMounts'][1]['mountPath']}/{item['path']}": prepared / "secrets" / item["key"]
        for source in pod["volumes"][1]["projected"]["sources"]
        for item in source["secret"]["items"]
    }
    rules = access(gateway["serve"], mounted)
    assert rules.needs_token and bool(rules.http_tls) == (example == "minimal")
    assert container["readinessProbe"]["httpGet"]["scheme"] == ("HTTPS" if rules.http_tls else "HTTP")
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert ports == {"grpc": gateway["serve"]["port"], "web": gateway["serve"]["http_port"]}


@needs_helm
def test_the_chart_names_the_versions_in_use():
    cluster = rendered("minimal")["RayCluster"]
    assert cluster["spec"]["rayVersion"].split(".")[:2] == version("ray").split(".")[:2]
    assert cluster["metadata"]["labels"]["app.kubernetes.io/version"] == version("dmo-service")


@needs_helm
@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("tls.secret=", "give either"),
        ("tls.behindProxy=true", "give either"),
        ("secret=", "secret is required"),
        ("image.repository=", "image.repository is required"),
        ("worker.replicas=0", "replicas"),
        ("workers.replicas=3", "workers"),
    ],
)
def test_the_chart_refuses_unsound_values(setting, cause):
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        rendered("minimal", "--set", setting)
    assert cause in refusal.value.stderr
