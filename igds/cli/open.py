"""`igds open`: the workstation."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from igds.cli.options import Atlas, PixelUm, Profile, Server
from igds.cli.searching import reach_atlas
from igds.errors import IgdsError
from igds.output import say
from igds.tui.pictures.terminal import Graphics, detect

if TYPE_CHECKING:
    from igds.client.session import Client


Paths = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[PATH]...", help="Pictures, folders of them, or one review."),
]
Specimen = Annotated[str, typer.Option(metavar="ID", help="The specimen. Default: ask.")]
Camera = Annotated[str | None, typer.Option(metavar="NAME", help="Part of a camera's name.")]
Watch = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Open each picture that arrives in this folder.")
]
Forced = Annotated[
    Graphics | None, typer.Option(help="How to draw pictures. Default: the best that works.")
]


def open_workstation(
    paths: Paths = None,
    specimen: Specimen = "",
    camera: Camera = None,
    watch: Watch = None,
    pictures: Forced = None,
    pixel_um: PixelUm = None,
    profile: Profile = None,
    atlas: Atlas = None,
    server: Server = None,
) -> None:
    """Open the workstation: look up cells, count a smear and sign its report."""
    from igds.settings import load_settings

    for path in [*(paths or []), *filter(None, [watch])]:
        if not path.exists():
            raise IgdsError(f"There is no {path}")
    settings = load_settings()
    connect: Callable[[], Client] = partial(reach_atlas, atlas, server)
    if "ssh://" in (server or atlas or settings.server or ""):
        client = connect()  # ssh may ask for a password, which it can't once the screen is drawn.
        connect = lambda: client  # noqa: E731
    run_workstation(
        paths or [],
        connect=connect,
        pictures=pictures,
        specimen=specimen,
        camera=camera,
        watch=watch,
        pixel_um=pixel_um,
        profile=profile or settings.profile,
    )


def run_workstation(
    paths: Sequence[Path],
    *,
    connect: Callable[[], "Client"],
    pictures: Graphics | None = None,
    **options: Any,
) -> None:
    """`connect` is called behind the first frame. The options are those of `Setup`."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise IgdsError("The workstation needs a terminal. In a script, use `igds query`.")
    # SSH and tmux drop COLORTERM, and in 16 colours a nucleus is grey.
    if os.environ.get("TERM_PROGRAM") != "Apple_Terminal" and os.environ.get("TERM") != "linux":
        os.environ.setdefault("TEXTUAL_COLOR_SYSTEM", "truecolor")

    gc.disable()  # Imports make no garbage. The app starts collecting again once it has loaded.
    from igds.bench.agent import Agent
    from igds.bench.workbench import Setup
    from igds.settings import load_settings
    from igds.tui.app import Workstation
    from igds.tui.stderr import private_screen
    from igds.voice.live import open_voice

    settings = load_settings()
    agent = Agent(Setup(connect, settings, paths, **options), open_voice(settings))
    app = Workstation(agent, detect(pictures or settings.workstation.pictures))
    with private_screen():
        app.run()
    if file := agent.state.file:
        say(f"The review is in {file.path}")
    if app.return_code:
        raise typer.Exit(app.return_code)
