"""Every random stream is named, so that no result depends on the order in which work is done."""

from hashlib import blake2b


def derive(*identity: str | int) -> int:
    """A 63-bit seed from a purpose, the user's seed and whatever else tells streams apart."""
    name = "\0".join(map(str, identity))
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest()) >> 1
