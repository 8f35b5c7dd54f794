"""Short names for content."""

import base64
import hashlib


def digest(*values: object) -> str:
    """Thirteen characters, 65 bits, of a hash of plain values' `repr`."""
    return base64.b32hexencode(hashlib.sha256(ascii(values).encode()).digest())[:13].decode().lower()


def unused_digest(taken: set[str], *values: object) -> str:
    """The digest, salted as often as it takes to be new, and added to `taken`."""
    name = digest(*values)
    while name in taken:
        name = digest(name)
    taken.add(name)
    return name
