"""When two labels, or two identifiers of cases, are the same name."""

import unicodedata


def tidy(text: str) -> str:
    """Without what the eye can't see, which would make two classes or patients of one."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    return "".join(filter(str.isprintable, spaced)).strip()


def fold(text: str) -> str:
    """Equal for names that differ only in capitals, spacing or encoding."""
    return "".join(unicodedata.normalize("NFKC", tidy(text)).casefold().split())
