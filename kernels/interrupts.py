"""Getting a Ctrl-C through compiled code, which neither sees it nor passes it on."""

import functools
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

STATUS = 130
GRACE_SECONDS = 1.0  # to save what is finished

_asked = threading.Event()


def asked() -> bool:
    return _asked.is_set()


def stop_if_asked() -> None:
    """Code that swallows a KeyboardInterrupt, or turns it into an error, gives no result."""
    if _asked.is_set():
        raise KeyboardInterrupt


def _interrupt(*_: object) -> None:
    if not _asked.is_set():  # a second Ctrl-C would break off the saving
        _asked.set()
        raise KeyboardInterrupt


def interruptible(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Numba turns a Ctrl-C into a SystemError if it meets it while returning arrays in a tuple."""

    @functools.wraps(kernel, updated=())
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            return kernel(*arguments, **named)
        except SystemError as error:
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            raise

    return call


def stop_promptly() -> None:
    """Python sees no signal during a long call of LAPACK or a kernel, so a thread listens too."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return  # a job in the background, which Ctrl-C is not meant for
    heard, told = socket.socketpair()
    told.setblocking(False)

    def listen() -> None:
        with heard, told:
            while heard.recv(1)[0] != signal.SIGINT:
                pass
            time.sleep(GRACE_SECONDS)
            os._exit(STATUS)

    signal.signal(signal.SIGINT, _interrupt)
    signal.set_wakeup_fd(told.fileno())
    threading.Thread(target=listen, daemon=True).start()
