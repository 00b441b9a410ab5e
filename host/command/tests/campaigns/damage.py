"""Flips the lowest bit of one byte, in the first Gen9 instruction that has some opcode.

Usage: ZEBIN OPCODE BYTE
"""

import struct
import sys
from pathlib import Path

EXECUTABLE, COMPACTED = 4, 0x20

path, opcode, byte = Path(sys.argv[1]), int(sys.argv[2], 0), int(sys.argv[3])
elf = bytearray(path.read_bytes())
(headers,), (count,) = struct.unpack_from("<Q", elf, 40), struct.unpack_from("<H", elf, 60)
sections = (struct.unpack_from("<8xQ8xQQ", elf, headers + 64 * index) for index in range(count))
_, at, size = next(section for section in sections if section[0] & EXECUTABLE)
end = at + size
while at < end and elf[at] & 0x7F != opcode:
    at += 8 if elf[at + 3] & COMPACTED else 16
if at < end:
    elf[at + byte] ^= 1
path.write_bytes(elf)
