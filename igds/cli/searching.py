"""What the commands that search share: reaching the atlas, and the microscope's profile."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from igds.client.session import Client
    from igds.vision.profile import Profile


def reach_atlas(atlas: str | None, server: str | None) -> "Client":
    """The options win over the settings. Call this first, so that the daemon starts meanwhile."""
    from igds.client import connect
    from igds.settings import load_settings

    settings = load_settings()
    if not (atlas or server):
        atlas, server = settings.atlas, settings.server
    return connect(atlas and os.path.expanduser(atlas), server)  # noqa: PTH111  (it may be a URL)


def chosen_profile(name: str | None) -> "Profile | None":
    from igds.settings import load_settings
    from igds.vision.profile import load_profile

    name = name or load_settings().profile
    return load_profile(name) if name else None
