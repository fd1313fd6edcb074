from pathlib import Path
from typing import Annotated

import typer

from igds.output import say


def moonshine(
    folder: Annotated[
        Path | None, typer.Argument(help="A copy of its repository. Default: download it (67 MB).")
    ] = None,
) -> None:
    """Install Moonshine, a speech model with which the built-in recogniser mishears far less."""
    from igds.voice.moonshine.files import install_moonshine

    say(f"Moonshine is installed in {install_moonshine(folder)}")
