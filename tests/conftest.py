import os
import signal


def pytest_sessionstart():
    take_priority()
    heed_signals()


def take_priority():
    """Puts the tests and all that they start ahead of other work (with autogroups, only that of the same session).

    A workload that shares its CPU runs in time slices, which can fall nearly into step with CLOCK's period, and then
    gains or loses a sample in each slice.
    """
    if os.geteuid() == 0:
        os.setpriority(os.PRIO_PROCESS, 0, -10)  # the collector takes ten more for itself


def heed_signals():
    """Under nohup or in a script's background, these are ignored, which the programs under test would inherit."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)  # exec resets a handler to the default
