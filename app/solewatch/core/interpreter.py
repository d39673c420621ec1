"""Sets the interpreter up for a long life of many threads and large photos."""

import ctypes
import gc
import platform
import sys

_M_MMAP_THRESHOLD = -3


def tune() -> None:
    """Call it once everything is imported and built."""
    # A full collection would otherwise walk every imported object, and stop all threads for 0.1 s.
    gc.collect()
    gc.freeze()
    # After each query a read waits this long for a busy thread to let go. The default is 5 ms.
    sys.setswitchinterval(0.001)
    if platform.libc_ver()[0] == "glibc":
        # It would keep freed blocks of up to 32 MB for each thread, which doubles the peak.
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 2**20)
