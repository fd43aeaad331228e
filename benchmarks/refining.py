"""Refining drafts with planted faults, beside asking the same model once to improve them.

    python -m benchmarks.refining run FOLDER        saves each result as it comes, and goes on
    python -m benchmarks.refining shuffle FOLDER    writes review.md for a blind review, and its key

The drafts in benchmarks/drafts were written by a model that had not seen the product.
"""

import json
import random
import sys
from pathlib import Path

import disputa
from disputa.context import Services
from disputa.llm.calls import Request
from disputa.options.loading import load_settings
from disputa.records.events import ignore
from disputa.refining.replies import read_document

DRAFTS = sorted((Path(__file__).parent / "drafts" / "held-out").iterdir())
ONCE = "{brief}\n\n{sources}Improve this draft. Reply with the document alone.\n\n{draft}"


def refined(case, model, folder):
    sources = {"knowledge": case / "sources"} if (case / "sources").exists() else {}
    options = {"rounds": 3, "seed": 1, "output_dir": folder / "files"}
    run = disputa.refine(case / "brief.txt", model, draft=case / "draft.md", **options, **sources)
    [document] = run.documents
    return {"text": document.best_version.text, "run": run.model_dump(mode="json")}


def once(case, model, folder):
    texts = [f"A source:\n{path.read_text()}\n\n" for path in sorted(case.glob("sources/*"))]
    brief, draft = ((case / name).read_text() for name in ("brief.txt", "draft.md"))
    prompt = ONCE.format(brief=brief, sources="".join(texts), draft=draft)
    request = Request("once", model, "", prompt, 600, temperature=0.7, seed=1)
    reply = Services(load_settings()).models.ask(request, ignore, None)
    return {"text": read_document(reply.text), "usage": reply.usage.model_dump()}


def run(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for method in (refined, once):
        for case in DRAFTS:
            if not (path := folder / f"{case.name}-{method.__name__}.json").exists():
                path.write_text(json.dumps(method(case, load_settings().model, folder)))


def shuffle(folder):
    chance, parts, key = random.Random(1), [], {}
    for case in DRAFTS:
        texts = {"draft": (case / "draft.md").read_text().strip()}
        for path in folder.glob(f"{case.name}-*.json"):
            texts[path.stem.partition("-")[2]] = json.loads(path.read_text())["text"]
        key[case.name] = dict(zip("ABC", chance.sample(sorted(texts), len(texts)), strict=False))
        parts.append(f"===== {case.name}\nBrief: {(case / 'brief.txt').read_text()}")
        parts += [f"--- Source\n{path.read_text()}" for path in sorted(case.glob("sources/*"))]
        parts += [f"--- Text {letter}\n{texts[name]}" for letter, name in key[case.name].items()]
    (folder / "review.md").write_text("\n\n".join(parts))
    (folder / "key.txt").write_text(json.dumps(key))


if __name__ == "__main__":
    {"run": run, "shuffle": shuffle}[sys.argv[1]](Path(sys.argv[2]))
