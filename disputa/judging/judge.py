"""One model in the judge's chair, and the notes on how its judging went."""

from dataclasses import dataclass, field, replace

from disputa.errors import ModelError
from disputa.llm.calls import Request
from disputa.step import Step
from disputa.text.tokens import estimate_tokens

_LEAST_TEXT = 60


@dataclass
class Judge:
    step: Step
    model: str
    seed: int | None = None
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        """Tell the user now, and keep it for the result."""
        if text not in self.notes:
            self.notes.append(text)
            self.step.warn(text)

    def request(self, label: str, prompt: str, tokens: int, prefill: str = "") -> Request:
        return Request(
            label=label,
            model=self.model,
            system=self.step.render("judge/system"),
            prompt=prompt,
            max_tokens=tokens,
            prefill=prefill,
            seed=self.seed,
            trace={"speaker": "Judge", "stage": "judging"},
        )

    def text_limit(self, frame: str, reply_tokens: int) -> int:
        """Tokens left for what is judged, beside the prompt's own words in `frame`."""
        fixed = estimate_tokens(self.step.render("judge/system") + frame)
        # Estimates round up, so that the sum of the pieces may pass that of the whole.
        free = self.step.abilities(self.model).prompt_limit(reply_tokens) - fixed - 8
        if free < _LEAST_TEXT:
            raise ModelError(
                f"{self.model} has a context of {self.step.abilities(self.model).context} tokens, "
                "too few to judge in. Raise models.context, or choose another judge."
            )
        return free

    def line(self, label: str, prompt: str, tokens: int, lead: str) -> str:
        """The first line of a reply that begins with `lead`, without it. Empty if it cannot fit."""
        if estimate_tokens(prompt + lead) > self.text_limit("", tokens):
            return ""
        request = replace(self.request(label, prompt, tokens, lead), system="")
        stop = ("\n",) if self.step.abilities(self.model).prefills else ()
        reply = self.step.ask(replace(request, stop=stop))
        # The limit may have fallen inside the last word.
        text = (reply.cut and reply.text.rpartition(" ")[0]) or reply.text
        return text.strip().removeprefix(lead).strip().partition("\n")[0]
