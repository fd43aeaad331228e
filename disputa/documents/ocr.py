"""Reading scanned pages, with the packages of the `ocr` extra."""

import threading
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from disputa.errors import DisputaError

_ONE_AT_A_TIME = threading.Lock()


def installed() -> bool:
    return find_spec("rapidocr") is not None


def recognize(picture: np.ndarray) -> list[tuple[str, list[float]]]:
    """Each line, with its left, top, right and bottom in pixels."""
    with _ONE_AT_A_TIME:
        found = _engine()(picture)
    return [
        (text, found.boxes[at].min(axis=0).tolist() + found.boxes[at].max(axis=0).tolist())
        for at, text in enumerate(getattr(found, "txts", None) or ())
        if text.strip()
    ]


@cache
def _engine() -> Any:
    try:
        from rapidocr import RapidOCR

        return RapidOCR(params={"Global.log_level": "critical"})
    except Exception as error:
        raise DisputaError(
            f'OCR cannot start: {error}. Mend that, or set ocr = "off" under [knowledge].'
        ) from error
