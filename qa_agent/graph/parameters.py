"""Query parameters in a form that the driver can send."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

_SCALARS = {str, int, float, bool, type(None)}


def sendable(value: Any) -> Any:
    """Each zoneinfo zone becomes pytz's.

    The driver hands its own DateTime to zoneinfo's C code, which reads it as a datetime and can crash the process.
    """
    if isinstance(value, Mapping):
        return {key: sendable(item) for key, item in value.items()}
    if type(value) in (list, tuple) and not _SCALARS.issuperset(map(type, value)):
        return list(map(sendable, value))
    if isinstance(value, datetime) and (zone := getattr(value.tzinfo, "key", None)):
        import pytz

        return value.astimezone(pytz.timezone(zone))
    return value
