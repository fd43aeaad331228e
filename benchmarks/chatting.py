"""Twenty turns of chat on each of three topics: their length, and how many are asked for again.

    python -m benchmarks.chatting FOLDER

It leaves each transcript there, and authors.md with its key for a blind review.
"""

import json
import random
import statistics
import sys
from pathlib import Path

import disputa
from disputa.options.loading import load_settings
from disputa.runs.starting import start_chat

TOPICS = (
    "Is a hot dog a sandwich?",
    "Should cash be abolished?",
    "Would you want to live to two hundred?",
)
TURNS = 20


def talk(topic, seed):
    options = {"chat.topic": topic, "chat.turns": TURNS, "chat.pause": 0, "chat.seed": seed}
    driver, posts, again = start_chat(load_settings(None, options)), [], 0
    for event in driver.events():
        again += event.type in ("turn_restarted", "turn_abandoned")
        if event.type == "turn_ended" and event.turn.stage == "chat":
            turn, awake = event.turn, sorted(driver.controls.awake)
            posts.append({"author": turn.speaker, "text": turn.text, "awake": awake})
            print(f"{turn.speaker}: {turn.text}", flush=True)
    run = disputa.load(driver.id)
    return {"topic": topic, "posts": posts, "again": again, "run": run.model_dump(mode="json")}


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    chats = []
    for seed, topic in enumerate(TOPICS, 1):
        if not (path := folder / f"{seed}.json").exists():
            path.write_text(json.dumps(talk(topic, seed)))
        chats.append(json.loads(path.read_text()))
    posts = [post for chat in chats for post in chat["posts"]]
    print(f"median words: {statistics.median(len(post['text'].split()) for post in posts)}")
    print(f"asked for again: {sum(chat['again'] for chat in chats)} of {len(posts)}")

    # Out of order, or the rota would give the authors away.
    random.Random(1).shuffle(posts)
    cast = chats[0]["run"]["settings"]["personas"]
    lines = [f"{p['name']}: {p['system_prompt']} {p['voice']} {' '.join(p['facts'])}" for p in cast]
    lines += [f"{n}. ({', '.join(p['awake'])}) {p['text']}" for n, p in enumerate(posts, 1)]
    (folder / "authors.md").write_text("\n\n".join(lines))
    (folder / "key.txt").write_text(json.dumps([post["author"] for post in posts]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
