"""A program on a pseudo-terminal, and the screen that an emulator makes of its output."""
import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time

import pyte
from support import PATIENCE, command

UP, DOWN, RIGHT, LEFT = "\033[A", "\033[B", "\033[C", "\033[D"
ENTER, ESC, TAB = "\r", "\033", "\t"


class Screen(pyte.Screen):
    """Adds the sequences that ncurses sends to an xterm, and pyte lacks."""

    last_character = " "

    def draw(self, data):
        self.last_character = data[-1]
        super().draw(data)

    def repeat(self, count=1):
        self.draw(self.last_character * count)

    def scroll(self, count, edge, step):
        line = self.cursor.y
        self.cursor.y = edge
        for _ in range(max(count, 1)):
            step()
        self.cursor.y = line

    def scroll_up(self, count=1):
        self.scroll(count, self.margins.bottom if self.margins else self.lines - 1, self.index)

    def scroll_down(self, count=1):
        self.scroll(count, self.margins.top if self.margins else 0, self.reverse_index)


class Stream(pyte.ByteStream):
    csi = pyte.ByteStream.csi | {"b": "repeat", "S": "scroll_up", "T": "scroll_down"}
    events = pyte.ByteStream.events | {"repeat", "scroll_up", "scroll_down"}


class Terminal:
    """`size` is (columns, lines). A serial line's (0, 0) is emulated as 80 by 24."""

    def __init__(self, *words, size=(80, 24), stdin=None, **variables):
        self.master, self.slave = os.openpty()
        self.screen = Screen(80, 24)
        self.stream = Stream(self.screen)
        self.received = b""
        self.resize(size)
        self.first_modes = self.modes()
        environment = {"TERM": "xterm-256color", "LANG": "C.UTF-8", "TZ": "UTC", "PATH": os.environ["PATH"], "HOME": os.getcwd()} | variables
        self.process = subprocess.Popen(command(*words), env=environment, stdin=stdin or self.slave, stdout=self.slave, stderr=self.slave,
                                        start_new_session=True, preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.slave)
        os.close(self.master)

    def modes(self):
        return termios.tcgetattr(self.slave)

    def resize(self, size):
        columns, lines = size
        if columns:
            self.screen.resize(lines, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", lines, columns, 0, 0))

    def hang_up(self):
        os.dup2(self.slave, self.master)

    def read(self, seconds):
        """False if nothing came."""
        if not select.select([self.master], [], [], seconds)[0]:
            return False
        data = os.read(self.master, 1 << 16)
        self.received += data
        self.stream.feed(data)
        return True

    def lines(self):
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        return ["".join(row[x].data for x in range(self.screen.columns)).rstrip() for row in rows]

    def text(self):
        return "\n".join(self.lines())

    def wait_for(self, condition):
        """A screen may be half drawn at any moment, so all that a test expects of one must be waited for."""
        end = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < end, f"timed out at this screen:\n{self.text()}"
            is_running = self.process.poll() is None
            assert self.read(0.05) or is_running or condition(), f"it ended with {self.process.returncode} at this screen:\n{self.text()}"
        return result

    def shows(self, *patterns):
        """Waits until each matches. A blank in a pattern stands for one or more."""
        self.wait_for(lambda: all(re.search(pattern.replace(" ", " +"), self.text(), re.M) for pattern in patterns))

    def press(self, keys, *patterns):
        os.write(self.master, keys.encode())
        self.shows(*patterns)

    def status(self):
        """Waits for the end, and takes the last output."""
        self.wait_for(lambda: self.process.poll() is not None)
        while self.read(0):
            pass
        return self.process.returncode

    def is_restored(self):
        has_left_alternate_screen = self.received.rfind(b"\033[?1049l") >= self.received.rfind(b"\033[?1049h")
        is_plain = not self.screen.cursor.hidden and not self.screen.cursor.attrs.reverse and pyte.modes.DECAWM in self.screen.mode
        return self.modes() == self.first_modes and has_left_alternate_screen and is_plain
