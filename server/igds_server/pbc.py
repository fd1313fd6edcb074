"""The starter atlas's pictures, which don't ship with it: the PBC data set (CC BY 4.0)."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path

from igds.download import download
from igds.errors import IgdsError
from igds.folders import cache_folder
from igds.listing import is_picture, pictures_in
from igds.output import progress
from igds.private import private_folder, write_private
from igds_server.atlas.changes import digest_of

URL = (
    "https://data.mendeley.com/public-files/datasets/snkd93bnjr/files/"
    "2fc38728-2ae7-4a62-a857-032af82334c3/file_downloaded"
)
SHA256 = "6c50b82d1ab499b0b5a6beda0d0f75e6013df4a7233f116da354351ac10ca4f8"
_LARGEST_PICTURE_BYTES = 1 << 20


def fetched_picture(digest: int) -> Path | None:
    path = _path(digest)
    return path if path.is_file() else None


def fetch(wanted: set[int], source: Path | None = None) -> int:
    """Caches the pictures with these digests, and returns how many of them it then holds.

    They come from their publisher, or from `source`: the data set's archive, or any folder that
    holds it or its pictures. A picture is known by its content, so no other can slip in.
    """
    missing = {digest for digest in wanted if not fetched_picture(digest)}
    if source:
        _keep(_pictures(source), missing)
    elif missing:
        with tempfile.TemporaryDirectory(dir=private_folder(cache_folder())) as folder:
            _keep(_pictures(_download(folder)), missing)
    return len(wanted) - len(missing)


def _path(digest: int) -> Path:
    return cache_folder() / "pbc" / f"{digest % 2**64:016x}.jpg"


def _keep(pictures: Iterable[bytes], missing: set[int]) -> None:
    for picture in pictures:
        if (digest := digest_of(BytesIO(picture))) in missing:
            write_private(_path(digest), picture)
            missing.remove(digest)


def _download(folder: str) -> Path:
    otherwise = "get it from doi.org/10.17632/snkd93bnjr.1, and name it with --from"
    return download(URL, SHA256, Path(folder, "pbc.zip"), otherwise)


def _pictures(source: Path) -> Iterator[bytes]:
    if source.is_dir():
        paths = pictures_in(source)
        for path in progress(paths, len(paths), "Reading"):
            if path.stat().st_size <= _LARGEST_PICTURE_BYTES:
                yield path.read_bytes()
        for path in source.glob("*.zip"):
            yield from _pictures(path)
        return
    try:
        with zipfile.ZipFile(source) as archive:
            members = [m for m in archive.infolist() if is_picture(Path(m.filename))]
            for member in progress(members, len(members), "Unpacking"):
                if member.file_size <= _LARGEST_PICTURE_BYTES:
                    yield archive.read(member)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise IgdsError(f"{source} is not a whole zip archive: {error}") from error
