"""Long calls that Ctrl-C can leave.

Python acts on a signal only on its main thread, and only between calls into C. So a helper thread
makes the call while the main thread waits.
"""

import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future

_Task = tuple[Callable[[], int], "Future[int]"]

# The queues of helpers that have nothing to do. One whose call was left joins when that ends.
_idle: list["queue.SimpleQueue[_Task]"] = []
os.register_at_fork(after_in_child=_idle.clear)


def _serve(tasks: "queue.SimpleQueue[_Task]") -> None:
    while True:
        call, outcome = tasks.get()
        try:
            status = call()
        except Exception as error:
            outcome.set_exception(error)
            continue
        finally:
            del call  # it holds the caller's arrays
            _idle.append(tasks)
        outcome.set_result(status)


def is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def start(call: Callable[[], int]) -> "Future[int]":
    """Only for the main thread."""
    if _idle:
        tasks = _idle.pop()
    else:
        tasks = queue.SimpleQueue()
        threading.Thread(target=_serve, args=[tasks], name="cornu", daemon=True).start()
    outcome: Future[int] = Future()
    tasks.put((call, outcome))
    return outcome
