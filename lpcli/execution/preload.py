"""What every fork server does first, so that a fresh worker starts in milliseconds.

Nothing in a server may compute with threads or CUDA: it could not be forked afterwards.
"""

import atexit
import gc
import importlib
import os
import signal

from lpcli.execution.hardware import set_environment

signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C during these imports prints no traceback
atexit.register(os._exit, 0)  # unloading torch would outlast the command by a second
gc.disable()  # the imports make hardly any garbage, and looking for it would slow them
os.register_at_fork(before=gc.freeze)  # or a worker's first collection would copy the whole heap
os.register_at_fork(after_in_child=gc.enable)
set_environment()
importlib.import_module("lpcli.execution.worker")
importlib.import_module("lpcli.kernels.warm_up").start_numba()
