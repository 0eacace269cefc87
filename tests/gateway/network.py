"""Which addresses a tree of processes binds and connects to, as strace and the kernel report them."""

import ipaddress
import re
import shutil

import psutil
import pytest

needs_strace = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")

_ADDRESS = re.compile(r'inet_addr\("([^"]+)"\)|inet_pton\(AF_INET6, "([^"]+)"')


def traced(log):
    """A prefix for a command. The command stays the direct child, and strace becomes a grandchild."""
    calls = "--trace=bind,connect,sendto,sendmsg,sendmmsg"
    return ["strace", "-D", "-f", "--seccomp-bpf", "-qq", "-s0", calls, "--signal=none", f"--output={log}"]


def is_loopback(text):
    address = ipaddress.ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def calls(log):
    """Each traced call that names an IP address, with that address."""
    found = ((line, _ADDRESS.search(line)) for line in log.read_text().splitlines())
    return [(line, match[1] or match[2]) for line, match in found if match]


def beyond_loopback(log):
    # A name server on loopback would pass the question on.
    return [line for line, address in calls(log) if not is_loopback(address) or "htons(53)" in line]


def listening(pid):
    root = psutil.Process(pid)
    return [
        socket.laddr
        for process in (root, *root.children(recursive=True))
        for socket in process.net_connections("inet")
        if socket.status == psutil.CONN_LISTEN
    ]
