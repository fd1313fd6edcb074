"""Fetching a published file, which happens only when the user asks for it."""

from pathlib import Path

from igds.errors import IgdsError


def download(url: str, sha256: str, path: Path, otherwise: str) -> Path:
    """`otherwise` tells a user with no network what to do instead."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent, progressbar=True)
    except ValueError:
        raise IgdsError(f"{url} has the wrong checksum, so nothing was installed") from None
    except OSError as error:
        raise IgdsError(f"can't download {url} ({type(error).__name__}): {otherwise}") from None
    return path
