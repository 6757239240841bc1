"""How long a server asks us to wait."""

import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_SPAN = rf"({_NUMBER}) ?(ms|millis|[hms])[a-z]*"
_ASKED = re.compile(rf"(?:retry|try again) ?(?:in|after|delay)\W+((?:{_SPAN} ?)+)", re.I)
_SECONDS = {"ms": 0.001, "millis": 0.001, "s": 1, "m": 60, "h": 3600}


def asked_delay(headers: Mapping[str, str], said: str) -> float:
    """Seconds, from the headers or else from words such as "try again in 1m2s". 0 if not said."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(_NUMBER, value := headers.get(name, "")) and float(value):
            return float(value) * unit
    if (date := parsedate_tz(headers.get("retry-after", ""))) and date[0] <= 9999:
        return max(0, mktime_tz(date) - time.time())
    spans = re.findall(_SPAN, asked[1].lower()) if (asked := _ASKED.search(said)) else []
    return sum(float(number) * _SECONDS[unit] for number, unit in spans)
