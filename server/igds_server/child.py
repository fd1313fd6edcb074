"""The daemon as a client's child: on loopback, with throwaway keys, until its stdin closes.

It reads one line of JSON that names the atlas, and writes one with its address and the keys. Any
plain lines before that say what is holding it up.
"""

import io
import json
import os
import signal
import sys
from contextlib import ExitStack, redirect_stderr

from igds.errors import IgdsError
from igds.process import tune_process
from igds_server.lifeline import when_stdin_closes


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    assert isinstance(sys.stdout, io.TextIOWrapper)
    sys.stdout.reconfigure(encoding="utf-8")
    order = json.loads(sys.stdin.buffer.readline())
    server = None
    when_stdin_closes(lambda: server.stop() if server else os._exit(0))
    tune_process()

    from igds.keys import new_key_pair
    from igds_server.atlas import open_atlas
    from igds_server.audit import account
    from igds_server.daemon.access import Caller
    from igds_server.daemon.serving import serving

    ours, theirs = new_key_pair(), new_key_pair()
    gate = {theirs.public: Caller(account(), theirs.public, "enrol")}.get
    try:
        with ExitStack() as stack:
            with redirect_stderr(sys.stdout):
                atlas = stack.enter_context(open_atlas(order["atlas"], create=order["create"]))
                daemon = serving(atlas, "tcp://127.0.0.1:0", ours, gate, brief=True)
                server = stack.enter_context(daemon)
            keys = {"public_key": theirs.public, "secret_key": theirs.secret}
            _tell(address=server.address, server_key=ours.public, **keys)
            server.run()
    except (IgdsError, OSError) as error:
        _tell(error=str(error))
    except Exception as error:  # Its stderr goes nowhere.
        _tell(error=f"the local daemon failed: {type(error).__name__}: {error}")
    os._exit(0)  # The parent is waiting, and unloading the libraries takes a while.


def _tell(**greeting: str) -> None:
    print(json.dumps(greeting), flush=True)


if __name__ == "__main__":
    main()
