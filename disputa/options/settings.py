"""What the operator sets: paths, servers and defaults. Keys stay in the environment."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from platformdirs import user_cache_path, user_data_path
from pydantic import AfterValidator, Field, field_validator, model_validator

from disputa.options.case import CaseOptions
from disputa.options.chat import ChatOptions
from disputa.options.check import CheckOptions
from disputa.options.debate import DebateOptions
from disputa.options.refine import RefineOptions
from disputa.records.usage import Usage
from disputa.validation import Names, Strict


def _address(text: str) -> str:
    if "@" in text:
        raise ValueError(
            "an address may hold no login, since settings are stored with each run. Put the key "
            "in a variable and name that in api_key_env; for Ollama, use OLLAMA_HOST."
        )
    if not re.fullmatch(r"https?://\S+", text):
        raise ValueError(
            f"write a whole address, such as http://localhost:8080 (got {text!r:.60})."
        )
    return text


Address = Annotated[str, AfterValidator(_address)]


class Server(Strict):
    """An OpenAI-compatible server, whose models are named `SERVER/MODEL`."""

    base_url: Address = Field(
        examples=["http://localhost:8080/v1"],
        description="Its address, ending in `/v1`.",
    )
    more_urls: list[Address] = Field(
        [],
        examples=[["http://gpu-2:8080/v1"]],
        description="More servers with the same models and key, to spread calls over.",
    )
    api_key_env: str | None = Field(
        None, examples=["MY_SERVER_KEY"], description="The variable that holds its key."
    )
    context: int | None = Field(
        None, ge=512, examples=[8192], description="Its models' context, in place of what it says."
    )


class Price(Strict):
    """In US dollars for a million tokens."""

    input: float = Field(ge=0, examples=[0.15], description="For tokens that are read.")
    output: float = Field(ge=0, examples=[0.6], description="For tokens that are written.")
    cached: float | None = Field(
        None, ge=0, examples=[0.02], description="For those from a cache. Default: as `input`."
    )

    def of(self, usage: Usage) -> float:
        cached = self.input if self.cached is None else self.cached
        read = (usage.prompt_tokens - usage.cached_tokens) * self.input
        return (read + usage.cached_tokens * cached + usage.completion_tokens * self.output) / 1e6


class ModelSettings(Strict):
    context: int = Field(4096, ge=512, description="Context of Ollama models, in tokens.")
    engine: Literal["ollama", "llama.cpp"] = Field(
        "ollama", description="What runs Ollama's models. `llama.cpp` needs the `fast` extra."
    )
    threads: int | None = Field(
        None, ge=1, examples=[3], description="Cores for each Ollama model. Default: all of them."
    )
    hosted_context: int = Field(
        32768, ge=512, description="Context of other servers' models, where they do not say."
    )
    retries: int = Field(4, ge=0, le=20, description="Further tries after a failed call.")
    retry_wait: float = Field(
        0.5, ge=0, description="Seconds before the first retry; each later one waits twice as long."
    )
    first_token_timeout: float = Field(
        600, gt=0, description="Seconds that a model may take to load and read its prompt."
    )
    stall_timeout: float = Field(60, gt=0, description="Seconds of silence allowed in a reply.")
    call_timeout: float = Field(1800, gt=0, description="Seconds allowed for a whole reply.")
    concurrency: int = Field(
        16, ge=1, description="Calls at once to a server; 4 at most to Ollama."
    )
    ollama_hosts: list[Address] = Field(
        [],
        examples=[["http://gpu-1:11434", "http://gpu-2:11434"]],
        description="Ollama servers to spread calls over, in place of `OLLAMA_HOST`.",
    )
    remember_checks: bool = Field(
        True, description="Keep the results of checks and research, by model and text."
    )
    servers: dict[str, Server] = Field({}, description="More OpenAI-compatible servers, by name.")
    prices: dict[str, Price] = Field({}, description="By model. They outrank published prices.")


class KnowledgeSettings(Strict):
    path: Path | None = Field(
        None,
        examples=["knowledge"],
        description="A folder or file of documents. Default: `knowledge/`, if it has any.",
    )
    libraries: dict[str, Path] = Field(
        {},
        examples=[{"law": "papers/law"}],
        description="More folders, by the name that a debate or a speaker asks for.",
    )
    chroma_url: Address | None = Field(
        None,
        examples=["http://127.0.0.1:8000"],
        description="A Chroma server whose published libraries can be asked for by name.",
    )
    embedding_model: str | None = Field(
        None,
        examples=["nomic-embed-text"],
        description="An Ollama or OpenAI-compatible model. Default: MiniLM, in process.",
    )
    chunk_size: int = Field(500, ge=50, description="Characters in a passage.")
    chunk_overlap: int = Field(50, ge=0, description="Characters shared by neighbouring passages.")
    passages: int = Field(
        3, ge=1, le=50, description="Passages offered for each turn, where there is room."
    )
    ocr: Literal["auto", "off"] = Field(
        "auto", description="Read scanned pages when the `ocr` extra is installed."
    )

    @model_validator(mode="after")
    def _overlap_fits(self) -> Self:
        if self.chunk_overlap >= self.chunk_size:
            raise ValueError("chunk_overlap must be smaller than chunk_size.")
        return self


class RefineSettings(RefineOptions):
    output_dir: Path | None = Field(
        None, examples=["drafts"], description="Where files go. Default: the working folder."
    )


class TournamentSettings(Strict):
    models: Names = Field(
        [], examples=[["llama3.2:3b", "qwen3:4b-instruct"]], description="The contestants."
    )
    name: str | None = Field(
        None,
        pattern=r"^\w[\w .-]{0,79}$",
        examples=["cup"],
        description="Names its files. Under another name, every debate is held anew.",
    )
    concurrency: int | None = Field(
        None,
        ge=1,
        le=256,
        examples=[4],
        description="Debates at once. Default: 1 if any model is on Ollama here, else 8.",
    )
    max_tokens: int | None = Field(
        None, ge=1, examples=[2000000], description="A cap on its tokens, read and written."
    )
    max_cost: float | None = Field(
        None,
        gt=0,
        examples=[5],
        description="A cap in US dollars, where cost is known.",
    )
    sweep: dict[str, list[Any]] = Field(
        {},
        examples=[{"debate.rounds": [0, 2]}],
        description="Values to try for any settings. Every combination is debated and rated apart.",
    )

    @field_validator("sweep", mode="before")
    @classmethod
    def _with_dotted_keys(cls, sweep: object) -> object:
        """TOML reads `debate.rounds = […]` as a table within a table."""
        return dict(_dotted(sweep)) if isinstance(sweep, dict) else sweep


def _dotted(table: dict[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, values in table.items():
        if isinstance(values, dict):
            yield from _dotted(values, f"{prefix}{key}.")
        elif isinstance(values, list | tuple) and values:
            yield f"{prefix}{key}", values
        else:
            raise ValueError(f"give {prefix}{key} a list of values, such as [1, 2].")


class WebSettings(Strict):
    runs: int = Field(
        2, ge=1, description="Runs that the web app drives at once; more wait their turn."
    )
    upload_megabytes: int = Field(
        200, ge=1, description="The most that one run's uploads may hold."
    )


class Settings(Strict):
    model: str | None = Field(
        None, examples=["llama3.2:3b"], description="The model for every role that names none."
    )
    home: Path = Field(
        default_factory=lambda: user_data_path("disputa", appauthor=False),
        examples=["~/disputa"],
        description="Where runs and indexes are kept. Default: the platform's user data folder.",
    )
    cache: Path = Field(
        default_factory=lambda: user_cache_path("disputa", appauthor=False),
        examples=["~/disputa/cache"],
        description="Where the private Ollama and its models go. Default: the user cache folder.",
    )
    downloads: bool = Field(True, description="False forbids every download.")
    server: Address | None = Field(
        None,
        examples=["http://127.0.0.1:2026"],
        description="An Agent Protocol server on which debates, cases and checks run.",
    )
    prompts: Path | None = Field(
        None, examples=["my-prompts"], description="A folder of prompt files that replace ours."
    )
    max_tokens: int | None = Field(
        None, ge=1, examples=[200000], description="A run stops, resumably, before it passes this."
    )
    max_cost: float | None = Field(
        None, gt=0, examples=[0.5], description="The same for its cost, in US dollars."
    )
    models: ModelSettings = ModelSettings()
    knowledge: KnowledgeSettings = KnowledgeSettings()
    debate: DebateOptions = DebateOptions()
    case: CaseOptions = CaseOptions()
    check: CheckOptions = CheckOptions()
    chat: ChatOptions = ChatOptions()
    refine: RefineSettings = RefineSettings()
    tournament: TournamentSettings = TournamentSettings()
    web: WebSettings = WebSettings()
