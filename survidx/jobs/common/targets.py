"""The addresses under `notify` in the settings, and sending to one through Apprise.

An address may hold a password or a token anywhere, so neither it nor any words of Apprise leave this module.
"""

import logging
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from survidx.pipeline.digest import digest
from survidx.settings import load_settings
from survidx.store.folder import IndexFolder
from survidx.trouble import how_to_install

TIMEOUT_S = 30.0  # for one message


class Message(NamedTuple):
    title: str
    body: str
    crop_jpeg: bytes | None


@dataclass(frozen=True)
class Target:
    number: int  # from 1, as listed in the settings
    address: str = field(repr=False)

    @property
    def key(self) -> str:
        return digest(self.address)

    def __str__(self) -> str:
        scheme = re.match(r"([a-z0-9]{2,16})://", self.address)
        return f"notify target {self.number}" + (f" ({scheme[1]})" if scheme else "")

    def send(self, message: Message) -> str:
        """Send a message. Returns why that failed, or nothing."""
        logging.getLogger("apprise").propagate = False
        try:
            import apprise
            from apprise.attachment.memory import AttachMemory
        except ImportError:
            return f"Apprise is not installed; {how_to_install('notify')}"
        try:
            sender = apprise.Apprise(asset=apprise.AppriseAsset(app_id="survidx", app_desc="survidx"))
            if not sender.add(self.address):
                return "Apprise cannot use its address (check its form; MQTT also needs paho-mqtt)"
            crop = message.crop_jpeg and AttachMemory(message.crop_jpeg, "crop.jpg", "image/jpeg")
            with sender.notify(
                message.body, message.title, body_format="text", attach=crop or None, timeout=TIMEOUT_S
            ) as result:
                if result:
                    return ""
                if result.timeout_count:
                    return f"it did not answer within {TIMEOUT_S:.0f} s"
                return _cause(" ".join(entry.message for entry in result.logs()))
        except Exception as error:  # any of a hundred services' own code
            return f"Apprise failed with {type(error).__name__}"


def _cause(complaints: str) -> str:
    if status := re.search(r"\berror=([1-5][0-9][0-9])\b", complaints):
        return f"it answered with HTTP status {status[1]}"
    if re.search("connection ?error", complaints, re.IGNORECASE):
        return "it could not be reached, or did not answer"
    return "it did not take the message"


def targets_of(folder: IndexFolder) -> list[Target]:
    addresses = dict.fromkeys(load_settings(folder.settings_file).notify)
    return [Target(number, address) for number, address in enumerate(addresses, 1)]
