import json
import os
import re
import socket
from collections.abc import Mapping
from pathlib import Path

from .errors import ChecksixError

VERSION = "0.1.0"
MAX_LABEL_LENGTH = 253
#: As JSON. They travel in the signal's URL, and proxies limit its length.
MAX_LABELS_BYTES = 2000
LABEL_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_./-]{0,62}")
NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
NAMESPACE_FILE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


def _mounted_namespace() -> str:
    try:
        return NAMESPACE_FILE.read_text().strip()
    except OSError:
        return ""


def labels_of_process(own: Mapping[str, str]) -> str:
    """As JSON: where this process is, then CHECKSIX_LABELS, then `own`. The later wins."""
    labels = {"host": socket.gethostname(), "pid": str(os.getpid()), "version": VERSION}
    in_cluster = os.environ.get("KUBERNETES_SERVICE_HOST")
    if pod := os.environ.get("POD_NAME") or (in_cluster and socket.gethostname()):
        labels["pod"] = pod
    if namespace := os.environ.get("POD_NAMESPACE") or (in_cluster and _mounted_namespace()):
        labels["namespace"] = namespace
    for text in filter(str.strip, os.environ.get("CHECKSIX_LABELS", "").split(",")):
        name, equals, value = text.partition("=")
        if not equals:
            raise ChecksixError(f"Write the label {text!r} as KEY=VALUE.")
        labels[name.strip()] = value.strip()
    labels.update(own)
    for name, value in labels.items():
        if not LABEL_NAME.fullmatch(name):
            raise ChecksixError(f"{name!r} is no name for a label. Use up to 63 letters, digits and . _ / -")
        # The server counts UTF-16 units.
        if (
            not isinstance(value, str)
            or NOT_TEXT.search(value)
            or len(value.encode("utf-16-le")) > 2 * MAX_LABEL_LENGTH
        ):
            raise ChecksixError(f"The label {name} must be one line of text, of at most {MAX_LABEL_LENGTH} characters.")
    written = json.dumps(labels, ensure_ascii=False, separators=(",", ":"))
    if len(written.encode()) > MAX_LABELS_BYTES:
        raise ChecksixError(f"The labels must be at most {MAX_LABELS_BYTES} bytes in all.")
    return written
