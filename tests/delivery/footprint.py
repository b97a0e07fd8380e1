"""What a pod's processes use together."""

import contextlib
import threading

import psutil


def memory(pod):
    """Resident bytes. A page that two processes share counts twice, so a container is charged less."""
    total = 0
    for process in pod.processes():
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def cpu_seconds(pod):
    """With those of the children that have been waited for."""
    total = 0
    for process in pod.processes():
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


@contextlib.contextmanager
def sampled(pod):
    samples, done = [], threading.Event()

    def sample():
        while not done.wait(0.1):
            samples.append(memory(pod))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()
