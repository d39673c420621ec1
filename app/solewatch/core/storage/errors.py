"""How storage fails. Each failure asks something different of the caller."""


class StorageUnavailable(Exception):
    """The store is out of reach or full. Nothing is known of the blob, so try again later."""


class DeletionPaused(StorageUnavailable):
    """A backup or a key rotation is running. Delete the blob once it is over."""


class BlobMissing(Exception):
    """The store works, and does not hold this blob."""


class BlobUnreadable(Exception):
    """The blob was altered, or sealed under another name or with a key that is not on the ring."""


class KeyMissing(BlobUnreadable):
    """The blob names a key that is not on the ring."""
