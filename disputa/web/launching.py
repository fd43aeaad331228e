"""From a filled-in form to a run."""

import secrets
from typing import Any

from disputa.errors import UsageError
from disputa.options.debate import DEFAULT_LIBRARY, EXAMPLE_LIBRARY, speakers_on
from disputa.options.formats import BUILT_IN
from disputa.options.resolving import debate_input, resolve
from disputa.runs import starting
from disputa.runs.driver import Driver
from disputa.validation import suggestion, validate
from disputa.web.forms import FORMS, CaseForm, CheckForm, DebateForm, Form, RefineForm
from disputa.web.site import Site
from disputa.web.uploads import upload_folder


def launch(site: Site, fields: dict[str, Any]) -> Driver:
    kind = str(fields.pop("kind", "debate"))
    if kind not in FORMS:
        raise UsageError("kind must be debate, check, case, refine or chat.")
    form = validate(FORMS[kind], fields)
    options = form.model_dump(exclude={"documents", "upload", "negative_model"})
    named = (value for name, value in form if name.endswith("model"))
    check_offered(site, *named, *options.get("models", ()))
    options |= _documents(site, kind, form)
    match form:
        case DebateForm():
            return _debate(site, form, options)
        case RefineForm():
            return _refine(site, options)
        case CheckForm():
            text = options.pop("text")
            return starting.start_check(resolve(site.settings, kind, options), text)
        case CaseForm():
            motion, side = options.pop("motion"), options.pop("side")
            return starting.start_case(resolve(site.settings, kind, options), motion, side)
    return starting.start_chat(resolve(site.settings, kind, options))


def check_offered(site: Site, *models: str | None) -> None:
    """Any other name could be a file on this computer, or a download."""
    for model in filter(None, models):
        if model not in site.models():
            raise UsageError(
                f"The model '{model}' is not available here. Choose one from the list."
            )


def _documents(site: Site, kind: str, form: Form) -> dict[str, Any]:
    if form.upload:
        return {"knowledge": upload_folder(site, form.upload)}
    if form.documents == "none":
        if kind == "check":
            raise UsageError("Add the documents to check the text against.")
        return {"rag": False} if kind in ("debate", "case") else {}
    known = [None, DEFAULT_LIBRARY, EXAMPLE_LIBRARY, *site.settings.knowledge.libraries]
    if form.documents not in known:
        raise UsageError(f"There is no library '{form.documents}'. Choose one from the list.")
    return {"library": form.documents}


def _debate(site: Site, form: DebateForm, options: dict[str, Any]) -> Driver:
    if form.format and form.format not in BUILT_IN:
        raise UsageError(f"There is no format '{form.format}'. {suggestion(form.format, BUILT_IN)}")
    settings = resolve(site.settings, "debate", options | {"you": form.you and [form.you]})
    if form.negative_model:
        speakers = speakers_on(
            debate_input(settings), {"affirmative": form.model, "negative": form.negative_model}
        )
        settings = resolve(settings, "debate", {"speakers": speakers})
    return starting.start_debate(settings)


def _refine(site: Site, options: dict[str, Any]) -> Driver:
    brief, draft, chosen = options.pop("brief"), options.pop("draft"), options["models"]
    if not (brief or draft):
        raise UsageError("Say what should be written, or give a draft.")
    table = site.settings.refine
    default = table.models or site.models()[:1]
    models = [model or "".join(default[:1]) for model in chosen] if any(chosen) else default
    if not (models and all(models)):
        raise UsageError("No model is ready. Start the model's server, and try again.")
    folder = table.output_dir or site.settings.home / "documents" / secrets.token_hex(5)
    settings = resolve(site.settings, "refine", options | {"models": models, "output_dir": folder})
    return starting.start_refine(settings, brief, "document", draft)
