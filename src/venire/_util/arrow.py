"""Hands bytes to Arrow's threads."""

import pyarrow as pa


def arrow_reader(data: bytes) -> pa.BufferReader:
    """A reader of a copy that Arrow owns.

    A thread of Arrow's may let go of its input after the read has returned. For Python's own bytes
    that takes the GIL, which aborts the process (exit code 134) if Python has begun to exit.
    """
    copy = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(copy).write(data)
    return pa.BufferReader(copy)
