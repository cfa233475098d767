"""Starts language servers by forking a process that has imported them, because the imports take longer than most tests.

`fork_server.py SOCKET` is that process. `fork_server.py SOCKET ARGUMENT...` stands in for one `merge-ls`: it hands over
its streams, folder and environment, passes signals on, and ends as the forked server does.
"""

import marshal
import os
import signal
import socket
import sys

_MAX_MESSAGE_BYTES = 1 << 20


def stand_in(address, arguments):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
        connection.connect(address)
        socket.send_fds(connection, [marshal.dumps((arguments, os.getcwd(), dict(os.environ)))], [0, 1, 2])
        os.close(0)
        os.close(1)
        server = int(connection.recv(32))
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, lambda number, frame: os.kill(server, number))
        status = int(connection.recv(32))
    if status < 0:
        signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)


def fork_on_request(address):
    """Serve until standard input is closed."""
    import gc
    import importlib
    import pkgutil
    import select

    from merge_ls.lsp.lazy_types import import_protocol_types

    import_protocol_types()
    for package in map(importlib.import_module, ("merge_core", "merge_ls.lsp")):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    from merge_ls.cli.main import main

    gc.freeze()
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(address)
        listener.listen()
        print("ready", flush=True)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        while listener in select.select([listener, sys.stdin], [], [])[0]:
            with listener.accept()[0] as connection:
                if os.fork() == 0:
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    _run_and_report(connection, main)


def _run_and_report(connection, main):
    message, streams, _, _ = socket.recv_fds(connection, _MAX_MESSAGE_BYTES, 3)
    if (server := os.fork()) == 0:
        arguments, folder, environment = marshal.loads(message)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        os._exit(main(arguments))
    for stream in streams:
        os.close(stream)
    connection.send(b"%d" % server)
    connection.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(server, 0)[1]))
    os._exit(0)


if __name__ == "__main__":
    if sys.argv[2:]:
        stand_in(sys.argv[1], sys.argv[2:])
    else:
        fork_on_request(sys.argv[1])
