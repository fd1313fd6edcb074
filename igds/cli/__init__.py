"""`igds`: one module a command, which parses, calls and prints.

Every command's module is imported for `--help`, so each imports what is heavy inside its function.
"""

import sys

from igds.cli import keys
from igds.cli.calibrate import calibrate
from igds.cli.case import case
from igds.cli.demo import demo
from igds.cli.doctor import doctor
from igds.cli.health import health
from igds.cli.listen import listen
from igds.cli.moonshine import moonshine
from igds.cli.open import open_workstation
from igds.cli.query import query
from igds.cli.report import report
from igds.cli.scan import scan
from igds.cli.segment import segment
from igds.cli.vosk import vosk
from igds.program import new_app, run

app = new_app("Decision support for blood smears. With no command, opens the workstation.")
app.command("open")(open_workstation)
app.command()(query)
app.command()(segment)
app.command()(case)
app.command()(report)
app.command()(scan)
app.command()(demo)
app.command()(calibrate)
app.command()(listen)
app.command()(moonshine)
app.command()(vosk)
app.command()(doctor)
app.command()(health)
app.add_typer(keys.app, name="keys")


def main() -> None:
    run(app, sys.argv[1:] or ["open"])
