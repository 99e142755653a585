"""shop.py SCENARIO[,SCENARIO...] SECONDS: Python code that spends known shares of its CPU time in known places."""
import os
import sys
import threading
import time

SECONDS = float(sys.argv[2])


def spin(share):
    end = time.thread_time() + share * SECONDS
    while time.thread_time() < end:
        sum(range(20000))  # the hot line


def unchanged(function):
    return function


class Shop:
    @unchanged
    def checkout(self):
        spin(0.75)

    def browse(self):
        spin(0.25)


def serve():
    Shop().checkout()
    Shop().browse()


def produce():
    spin(0.125)
    yield 1


def run_coroutine():
    import asyncio  # late, since the boards lack it

    async def respond():
        await asyncio.sleep(0)
        spin(0.125)

    async def clean_up():
        try:
            await asyncio.sleep(3600)
        except asyncio.CancelledError:
            spin(0.125)

    async def pass_on():
        await clean_up()

    async def cancel():
        task = asyncio.ensure_future(pass_on())
        await respond()
        task.cancel()
        await task

    asyncio.run(cancel())


def größe_計算():
    spin(0.125)


def sort_in_c():
    import ctypes  # late, since the boards lack it

    def compare(left, right):
        spin(0.125)
        return 0

    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, callback)


def read_zeros():
    end = time.thread_time() + 0.125 * SECONDS
    with open("/dev/zero", "rb", buffering=0) as zeros:
        room = bytearray(1 << 22)
        while time.thread_time() < end:
            zeros.readinto(room)


def in_thread():
    spin(0.125)


def in_child():
    spin(0.125)


def threads():
    thread = threading.Thread(target=in_thread)
    thread.start()
    list(produce())
    thread.join()


def mixed():
    if os.fork() == 0:
        in_child()
        os._exit(0)
    os.wait()
    threads()
    run_coroutine()
    größe_計算()
    sort_in_c()
    read_zeros()


def subinterpreter():
    from concurrent import interpreters  # new in 3.14

    spin(0.25)
    interpreters.create().exec(f"import time\ndef inside():\n    end = time.thread_time() + {SECONDS}\n"
                               "    while time.thread_time() < end: sum(range(20000))\ninside()")


def churn():
    """Each function is freed before the next is made, and so takes its addresses."""
    for number in range(100, 200):
        space = {"spin": spin}
        exec(compile(f"def made_{number}():\n    spin(0.01)", f"made_{number}.py", "exec"), space)
        space[f"made_{number}"]()
        space.clear()


def descend(depth):
    return descend(depth - 1) if depth else spin(1)


def deep():
    descend(600)


def doze():
    time.sleep(SECONDS)  # the long wait


def waiting():
    spin(0.5)
    thread = threading.Thread(target=doze)
    thread.start()
    thread.join()


def settle():
    """Gives the collector time to find this process."""
    end = time.thread_time() + 0.1
    while time.thread_time() < end:
        pass


settle()
for scenario in sys.argv[1].split(","):
    globals()[scenario]()
