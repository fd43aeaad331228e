"""What a motion turns on: each side's lines of argument."""

import re

from disputa.checking.memory import Memory
from disputa.checking.sides import RESEARCH
from disputa.llm.calls import Request
from disputa.options.motions import as_statement, is_english, is_policy, is_question, target_of
from disputa.records.turns import Side
from disputa.step import Step
from disputa.text.words import NEAR_REPEAT, content_words

_TOKENS_A_REASON = 16
_ITEM = re.compile(r"^\s*(?:\d+[.)]|[-*•])\s+(.+)$", re.MULTILINE)
# A small model would copy "Time: it takes too long" into its speech as it stands.
_LABEL = re.compile(r"^[^:]{1,40}: (?=\S+ \S+ \S)")


def find_reasons(
    step: Step, model: str, motion: str, side: Side, count: int, seed: int | None
) -> list[str]:
    """They steer a side's searches, and give a subject to each speech that has no card."""
    values = {
        "motion": as_statement(motion),
        "banned": target_of(motion),
        "side": side,
        "question": is_question(motion),
        "policy": is_policy(motion),
        "english": is_english(motion),
        "count": count,
    }
    request = Request(
        label=f"reasons of the {side}",
        model=model,
        system="",
        prompt=step.render("debate/reasons", **values),
        prefill=step.render("debate/reasons_lead", **values) if is_english(motion) else "",
        max_tokens=count * _TOKENS_A_REASON,
        stop=(f"\n{count + 1}.",),
        seed=seed,
        trace=RESEARCH,
    )
    reply = Memory(step, model).reply(request)
    items = _ITEM.findall(reply.whole)
    return _distinct(items[:-1] if reply.cut and len(items) > 1 else items, motion)


def _distinct(items: list[str], motion: str) -> list[str]:
    kept: dict[str, set[str]] = {}
    for item in items:
        words = content_words(item) - content_words(motion)
        if words and all(len(words & seen) <= NEAR_REPEAT * len(words) for seen in kept.values()):
            kept[_LABEL.sub("", item.replace("*", "")).strip(" .")] = words
    return list(kept)
