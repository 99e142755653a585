"""A read-only FUSE file system that shows a folder, and can leave a collector's calls unanswered. It needs root.

    with HangingFs("real", "mnt") as fs:
        fs.hang("read")     # no argument: every kind of call
        ...                 # other programs still get their answers
        fs.resume()

Like NFS, it lets go of a caller that is killed. The server is this file, run as a program. The layouts are those of
<linux/fuse.h>, protocol 7.26.
"""
import ctypes
import errno
import os
import select
import struct
import subprocess
import sys
from pathlib import Path

CALLS = {1: "lookup", 3: "getattr", 5: "readlink", 14: "open", 15: "read", 17: "statfs", 18: "release", 25: "flush", 26: "init"}
FORGET, INTERRUPT, BATCH_FORGET = 2, 36, 42
REQUEST_HEADER = struct.Struct("<IIQQIIII")  # length, opcode, unique, node, uid, gid, thread, padding
FOPEN_DIRECT_IO, FOPEN_KEEP_CACHE = 1, 2
COLLECTORS = ("operf", "oprofiled")


class HangingFs:
    def __init__(self, source, mount_point, owner=0):
        self.mount_point = Path(mount_point).absolute()
        self.mount_point.mkdir(exist_ok=True)
        self.server = subprocess.Popen([sys.executable, __file__, Path(source).absolute(), self.mount_point, str(owner)],
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.unanswered()  # it is mounted once the server replies

    def ask(self, *words):
        print(*words, file=self.server.stdin, flush=True)
        return int(self.server.stdout.readline())

    def hang(self, *calls):
        self.ask("hang", *(calls or CALLS.values()))

    def resume(self):
        """Answers the calls that wait, and all later ones."""
        self.ask("hang")

    def unanswered(self):
        """How many calls were left waiting so far."""
        return self.ask("count")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.kill()  # this fails the calls that still wait
        self.server.communicate()
        subprocess.run(["umount", "--lazy", "--no-canonicalize", self.mount_point], check=True)


def status_of(task):
    return dict(line.split(":\t", 1) for line in Path(f"/proc/{task}/status").read_text().splitlines() if ":\t" in line)


def is_collector(thread):
    """operf's command has operf's name too, until its exec."""
    try:
        status = status_of(thread)
        return status["Name"] in COLLECTORS and status_of(status["PPid"])["Name"] != "operf"
    except OSError:
        return False


class Server:
    def __init__(self, source, mount_point, owner):
        self.paths = [None, source]  # by node number
        self.hung_calls, self.waiting, self.unanswered = [], {}, 0
        self.device = os.open("/dev/fuse", os.O_RDWR)
        options = f"fd={self.device},rootmode=40000,user_id={owner},group_id=0,allow_other"
        if ctypes.CDLL(None, use_errno=True).mount(b"hanging", mount_point.encode(), b"fuse", ctypes.c_ulong(0), options.encode()) != 0:
            raise OSError(ctypes.get_errno(), "cannot mount FUSE")

    def attributes(self, node):
        s = os.lstat(self.paths[node])
        times = [divmod(time, 10**9) for time in (s.st_atime_ns, s.st_mtime_ns, s.st_ctime_ns)]
        return struct.pack("<6Q10I", node, s.st_size, s.st_blocks, *(whole for whole, _ in times), *(rest for _, rest in times),
                           s.st_mode, s.st_nlink, s.st_uid, s.st_gid, 0, 4096, 0)

    def result_of(self, call, node, body, by_collector):
        """Nothing may be cached but pages, so that each call of a collector reaches this server."""
        if call == "init":
            return struct.pack("<4I2H2I", 7, 26, 1 << 17, 0, 12, 9, 1 << 17, 1).ljust(64, b"\0")
        if call == "lookup":
            path = os.path.join(self.paths[node], os.fsdecode(body.rstrip(b"\0")))
            if path not in self.paths:
                self.paths.append(path)
            found = self.paths.index(path)
            return struct.pack("<Q32x", found) + self.attributes(found)
        if call == "getattr":
            return bytes(16) + self.attributes(node)
        if call == "readlink":
            return os.fsencode(os.readlink(self.paths[node]))
        if call == "open":  # a read that hangs must not keep a page locked that the program needs
            return struct.pack("<QI4x", 0, FOPEN_KEEP_CACHE | (FOPEN_DIRECT_IO if by_collector else 0))
        if call == "read":
            offset, size = struct.unpack_from("<8xQI", body)
            with open(self.paths[node], "rb") as file:
                return os.pread(file.fileno(), size, offset)
        if call == "statfs":
            return bytes(80)
        if call in ("flush", "release"):
            return b""
        raise OSError(errno.ENOSYS, "not served")

    def reply(self, unique, error, result=b""):
        try:
            os.write(self.device, struct.pack("<IiQ", 16 + len(result), -error, unique) + result)
        except FileNotFoundError:  # its caller has gone
            pass

    def answer(self, unique, *request):
        try:
            self.reply(unique, 0, self.result_of(*request))
        except OSError as error:
            self.reply(unique, error.errno)

    def take_request(self):
        try:
            data = os.read(self.device, 1 << 18)
        except BlockingIOError:  # its caller was killed meanwhile
            return
        _, opcode, unique, node, _, _, thread, _ = REQUEST_HEADER.unpack_from(data)
        body = data[REQUEST_HEADER.size:]
        request = (CALLS.get(opcode), node, body, is_collector(thread))
        if opcode == INTERRUPT:
            (interrupted,) = struct.unpack("<Q", body)
            if self.waiting.pop(interrupted, None):
                self.reply(interrupted, errno.EINTR)
        elif CALLS.get(opcode) in self.hung_calls and is_collector(thread):
            self.waiting[unique] = request
            self.unanswered += 1
        elif opcode not in (FORGET, BATCH_FORGET):
            self.answer(unique, *request)

    def take_command(self, name, *calls):
        if name == "hang":
            self.hung_calls = calls
        while self.waiting and not self.hung_calls:
            unique, request = self.waiting.popitem()
            self.answer(unique, *request)
        print(self.unanswered, flush=True)

    def serve(self):
        os.set_blocking(self.device, False)
        while True:
            if self.device in select.select([self.device, sys.stdin], [], [])[0]:
                self.take_request()
            elif line := sys.stdin.readline():
                self.take_command(*line.split())
            else:
                return


if __name__ == "__main__":
    Server(*sys.argv[1:]).serve()
