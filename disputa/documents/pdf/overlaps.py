"""Letters that are drawn over others: a second print, or an accent."""

import re
import unicodedata

from disputa.documents.pdf.frame import GONE, Piece

_ACCENTS = {sign: unicodedata.normalize("NFKD", sign)[1] for sign in "´˜¯˘˙¨˚˝¸˛"}
_ACCENTS |= {"`": "\u0300", "ˆ": "\u0302", "^": "\u0302", "~": "\u0303", "ˇ": "\u030c"}
ACCENT = re.compile(f"[{re.escape(''.join(_ACCENTS))}]")
_BAND = 20


def printed_once(pieces: list[Piece]) -> list[Piece]:
    """Without the second print that makes a word bold or gives it a shadow."""
    seen: dict[tuple[str, float], list[Piece]] = {}
    kept = []
    for piece in pieces:
        text, base, near = piece.text, piece.base, 0.2 * piece.size
        middle = (piece.left + piece.right) / 2
        for earlier in seen.get((text, base // _BAND), ()):
            if earlier.left < middle < earlier.right and abs(earlier.base - base) < near:
                break
        else:
            kept.append(piece)
            for band in {(base - near) // _BAND, (base + near) // _BAND}:
                seen.setdefault((text, band), []).append(piece)
    return kept


def with_accents(pieces: list[Piece]) -> list[Piece]:
    """An accent that is drawn over a letter joins it. One that stands alone stays."""
    for accent in [piece for piece in pieces if piece.text in _ACCENTS]:
        x = (accent.left + accent.right) / 2
        for piece in pieces:
            over = piece.left < x < piece.right and abs(piece.base - accent.base) < 0.6 * piece.size
            if over and piece is not accent and piece.text not in _ACCENTS:
                at = _letter_at(piece, accent)
                if piece.text[at].isalpha():
                    letter = piece.text[at].replace("ı", "i") + _ACCENTS[accent.text]
                    composed = unicodedata.normalize("NFC", letter)
                    piece.text = piece.text[:at] + composed + piece.text[at + 1 :]
                    accent.text = GONE
                    break
    return pieces


def _letter_at(piece: Piece, accent: Piece) -> int:
    middle = (accent.left + accent.right) / 2
    if middle - piece.left < 0.45 * piece.size:
        return 0
    if piece.right - middle < 0.45 * piece.size:
        return len(piece.text) - 1
    return int((middle - piece.left) / (piece.right - piece.left) * len(piece.text))
