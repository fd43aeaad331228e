"""From a filled-in form to a run."""

import secrets
from typing import Any

from disputa.errors import UsageError
from disputa.options.debate import DEFAULT_LIBRARY, EXAMPLE_LIBRARY, speakers_on
from disputa.options.formats import BUILT_IN
from disputa.options.resolving import debate_input, resolve
from disputa.options.settings import Settings
from disputa.runs import starting
from disputa.runs.driver import Driver
from disputa.validation import suggestion, validate
from disputa.web.forms import CaseForm, ChatForm, CheckForm, DebateForm, Form, RefineForm
from disputa.web.site import Site
from disputa.web.uploads import upload_folder


def launch(site: Site, fields: dict[str, Any]) -> Driver:
    match fields.pop("kind", "debate"):
        case "debate":
            return _debate(site, validate(DebateForm, fields))
        case "refine":
            return _refine(site, validate(RefineForm, fields))
        case "chat":
            return _chat(site, validate(ChatForm, fields))
        case "check":
            return _check(site, validate(CheckForm, fields))
        case "case":
            return _case(site, validate(CaseForm, fields))
    raise UsageError("kind must be debate, check, case, refine or chat.")


def check_offered(site: Site, *models: str | None) -> None:
    """Any other name could be a file on this computer, or a download."""
    for model in filter(None, models):
        if model not in site.models():
            raise UsageError(
                f"The model '{model}' is not available here. Choose one from the list."
            )


def _debate(site: Site, form: DebateForm) -> Driver:
    check_offered(site, form.model, form.negative_model, form.judge_model)
    if form.format and form.format not in BUILT_IN:
        raise UsageError(f"There is no format '{form.format}'. {suggestion(form.format, BUILT_IN)}")
    rag = False if form.documents == "none" and not form.upload else None
    settings = _settings(site, "debate", form, you=form.you and [form.you], rag=rag)
    if form.negative_model:
        speakers = speakers_on(
            debate_input(settings), {"affirmative": form.model, "negative": form.negative_model}
        )
        settings = resolve(settings, "debate", {"speakers": speakers})
    return starting.start_debate(settings)


def _refine(site: Site, form: RefineForm) -> Driver:
    check_offered(site, *form.models)
    table = site.settings.refine
    if not (form.brief or form.draft):
        raise UsageError("Say what should be written, or give a draft.")
    default = table.models or site.models()[:1]
    models = [m or "".join(default[:1]) for m in form.models] if any(form.models) else default
    if not (models and all(models)):
        raise UsageError("No model is ready. Start the model's server, and try again.")
    folder = table.output_dir or site.settings.home / "documents" / secrets.token_hex(5)
    settings = _settings(site, "refine", form, models=models, output_dir=folder)
    return starting.start_refine(settings, form.brief, "document", form.draft)


def _check(site: Site, form: CheckForm) -> Driver:
    check_offered(site, form.model)
    if form.documents == "none" and not form.upload:
        raise UsageError("Add the documents to check the text against.")
    return starting.start_check(_settings(site, "check", form), form.text)


def _case(site: Site, form: CaseForm) -> Driver:
    check_offered(site, form.model)
    rag = False if form.documents == "none" and not form.upload else None
    settings = _settings(site, "case", form, rag=rag)
    return starting.start_case(settings, form.motion, form.side)


def _chat(site: Site, form: ChatForm) -> Driver:
    check_offered(site, form.model)
    return starting.start_chat(_settings(site, "chat", form))


def _settings(site: Site, job: str, form: Form, **translated: Any) -> Settings:
    subject = {"brief", "draft", "text", *(("motion", "side") if job == "case" else ())}
    options = form.model_dump(exclude={"documents", "upload", "negative_model", *subject})
    if form.upload:
        options["knowledge"] = upload_folder(site, form.upload)
    elif form.documents not in (None, "none"):
        known = [DEFAULT_LIBRARY, EXAMPLE_LIBRARY, *site.settings.knowledge.libraries]
        if form.documents not in known:
            raise UsageError(f"There is no library '{form.documents}'. Choose one from the list.")
        options["library"] = form.documents
    return resolve(site.settings, job, options | translated)
