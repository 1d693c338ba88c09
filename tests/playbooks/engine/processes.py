"""Commands and workers in processes of their own, from a server that has imported everything."""

import os
import signal
import sys

from etlantic.cli import main
from etlantic.playbooks.engine.host import Host
from tests.loads.mishaps import PRELOADED, PROCESSES

_NEEDED = [
    *("etlantic.cli.playbook.handlers", "etlantic.playbooks.language.compiling", "etlantic.playbooks.runs"),
    *("etlantic.playbooks.tools.transform", "psycopg", "sqlalchemy.dialects.postgresql", "sqlalchemy.dialects.sqlite"),
]
PRELOADED.extend([__name__, *_NEEDED])
PROCESSES.set_forkserver_preload(PRELOADED)


def _command(arguments, environment, before, argument):
    os.environ.update(environment)
    before(argument)
    sys.exit(main(["playbook", *map(str, arguments)]))


def start(*arguments, before=id, argument=None):
    process = PROCESSES.Process(target=_command, args=(arguments, dict(os.environ), before, argument), daemon=True)
    process.start()
    return process


def ending(process):
    process.join(240)
    return process.exitcode


def kill(process):
    process.kill()
    process.join()


def killed_after(seconds):
    """By processor time, so that a busy machine moves no kill. Nothing handles that timer's signal."""
    signal.setitimer(signal.ITIMER_PROF, seconds)


def killed_once_launched(seconds):
    launch = Host.__enter__
    Host.__enter__ = lambda host: (launch(host), killed_after(seconds))[0]
