"""What the terminal can draw, asked once before the screen starts."""

import os
import re
import sys
import time
from dataclasses import dataclass
from typing import Literal

Graphics = Literal["kitty", "sixel", "blocks"]

SIXEL_COLOURS = 256
_KITTY = "\x1b_Gi=1,s=1,v=1,a=q,U=1,t=d,f=24;AAAA\x1b\\"  # Kitty before 0.28 refuses U=1.
_VERSION = "\x1b[>q"
_CELL_SIZE = "\x1b[16t"
_COLOUR_REGISTERS = "\x1b[?1;1;0S"
_BACKGROUND = "\x1b]11;?\x1b\\"
# Every terminal answers this, and in order. Waiting for it, not for a fixed time, keeps a slow
# link's late replies from being typed into the app.
_ATTRIBUTES = "\x1b[c"
_ATTRIBUTES_REPLY = re.compile(r"\x1b\[\?([\d;]*)c")
_PATIENCE_S = 2.0


@dataclass(frozen=True)
class Terminal:
    protocol: Graphics = "blocks"
    cell_px: tuple[int, int] = (10, 20)
    """Width and height of a character. The default is the VT340's."""
    dark: bool = True


def detect(forced: Graphics | None = None) -> Terminal:
    # tmux passes on neither protocol unless it was built and set up to.
    multiplexed = "TMUX" in os.environ or os.environ.get("TERM", "").startswith(("tmux", "screen"))
    graphics = "" if multiplexed else _KITTY + _VERSION + _COLOUR_REGISTERS
    return interpret(*_ask(graphics + _CELL_SIZE + _BACKGROUND), forced, multiplexed)


def interpret(
    replies: str, cell_px: tuple[int, int] | None, forced: Graphics | None, multiplexed: bool
) -> Terminal:
    if size := re.search(r"\x1b\[6;([1-9]\d*);([1-9]\d*)t", replies):
        cell_px = int(size[2]), int(size[1])
    background = re.search(r"\]11;rgb:(\w\w)\w*/(\w\w)\w*/(\w\w)", replies)
    dark = not background or sum(int(part, 16) for part in background.groups()) < 3 * 128
    attributes = _ATTRIBUTES_REPLY.search(replies)
    registers = re.search(r"\x1b\[\?1;0;(\d+)S", replies)
    enough_colours = not registers or int(registers[1]) >= SIXEL_COLOURS

    protocol: Graphics = "blocks"
    # Others answer Kitty's query too, but lack the Unicode placeholders that place our pictures.
    if "_Gi=1;OK" in replies and re.search(r">\|(kitty|ghostty)", replies):
        protocol = "kitty"
    elif attributes and "4" in attributes[1].split(";")[1:] and enough_colours and cell_px:
        protocol = "sixel"
    return Terminal(
        forced or ("blocks" if multiplexed else protocol), cell_px or Terminal.cell_px, dark
    )


def _ask(queries: str) -> tuple[str, tuple[int, int] | None]:
    """The terminal's replies, and the size of a character if its driver knows it."""
    if sys.platform == "win32" or not (sys.stdin.isatty() and sys.stdout.isatty()):
        return "", None
    import fcntl
    import select
    import struct
    import termios
    import tty

    keyboard = sys.stdin.fileno()
    window = fcntl.ioctl(keyboard, termios.TIOCGWINSZ, bytes(8))
    rows, columns, width, height = struct.unpack("4H", window)
    known = 0 < columns <= width and 0 < rows <= height
    mode = termios.tcgetattr(keyboard)
    replies = ""
    try:
        tty.setcbreak(keyboard)
        print(queries + _ATTRIBUTES, end="", flush=True)
        deadline_s = time.monotonic() + _PATIENCE_S
        while not _ATTRIBUTES_REPLY.search(replies) and (left := deadline_s - time.monotonic()) > 0:
            if select.select([keyboard], [], [], left)[0]:
                replies += os.read(keyboard, 1024).decode("latin-1")
    finally:
        termios.tcsetattr(keyboard, termios.TCSANOW, mode)
    return replies, (width // columns, height // rows) if known else None
