"""Cutting a long text into posts, at the places where a reader would pause."""

import re

LONGEST_POST = 2000
FENCE = "```"
_CODE = re.compile(f"({FENCE}.*?{FENCE})", re.DOTALL)
_LANGUAGE = re.compile(r"[\w+#.-]{1,20}\n")
_BREAKS = [
    re.compile(pattern)
    for pattern in (r"\n\s*\n", r"\n", r"[.!?…][\"”’)]*\s|[。！？]", r"[,;:]\s|[，、]", r"\s")
]


def close_fence(text: str) -> str:
    """A reply that ran out of tokens may stop in the middle of its code."""
    return f"{text}\n{FENCE}" if text.count(FENCE) % 2 else text


def split(text: str, limit: int = LONGEST_POST) -> list[str]:
    """Code stays in one part where it fits, and is otherwise closed and opened again."""
    parts = [""]
    for place, block in enumerate(_CODE.split(close_fence(text.strip()))):
        if len(parts[-1]) + len(block) <= limit:
            parts[-1] += block
        elif place % 2 and len(block) > limit:
            parts += _cut_code(block, limit)
        else:
            parts += _cut(block, limit)
    return [part.strip() for part in parts if part.strip()]


def _cut_code(block: str, limit: int) -> list[str]:
    code = block[len(FENCE) : -len(FENCE)]
    language = _LANGUAGE.match(code)
    opening = FENCE + (language[0] if language else "\n")
    closing = f"\n{FENCE}"
    pieces = _cut(code[language.end() if language else 0 :], limit - len(opening + closing))
    return [opening + piece.strip("\n") + closing for piece in pieces if piece.strip()]


def _cut(text: str, limit: int) -> list[str]:
    pieces = []
    while len(text) > limit:
        end = _best_break(text[:limit])
        pieces.append(text[:end])
        text = text[end:]
    return [*pieces, text]


def _best_break(window: str) -> int:
    """The strongest kind of break that does not leave a stub, else the last space, else the end."""
    end = 0
    for pattern in _BREAKS:
        end = max((found.end() for found in pattern.finditer(window)), default=0)
        if end > len(window) // 3:
            break
    return end or len(window)
