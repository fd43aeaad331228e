"""People who publish and search one library at the same time, on a real Chroma server."""

import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from disputa.options.loading import load_settings
from disputa.records.events import Progress, ignore
from disputa.retrieval import sharing
from disputa.retrieval.catalog import Catalog
from disputa.retrieval.chroma import server_client
from disputa.retrieval.library import Library
from tests.support import free_port, program, wait_until

NOTES = 6


@pytest.fixture(scope="module")
def chroma_url(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("chroma"), free_port()
    url = f"http://127.0.0.1:{port}"

    def is_up():
        assert process.poll() is None
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/api/v2/heartbeat", trust_env=False).is_success
        return False

    command = [program("chroma"), "run", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(is_up)
            yield url
        finally:
            process.kill()


@pytest.fixture(autouse=True)
def chroma(server, chroma_url, monkeypatch):
    """Empty. A library takes several requests each way, so that others can come between them."""
    os.environ["DISPUTA_CHROMA_URL"] = chroma_url
    monkeypatch.setattr(sharing, "_BATCH", 2)
    client = server_client(chroma_url)
    for each in client.list_collections():
        client.delete_collection(each.name)
    return client


def notes(author):
    return [f"Note {n} was written by {author}." for n in range(NOTES)]


def publish(author, emit=ignore):
    """Each author has documents and an index of their own."""
    Path(author).mkdir(exist_ok=True)
    for n, text in enumerate(notes(author)):
        Path(author, f"{author}{n}.txt").write_text(text)
    library = Library(author)
    library.update()
    sharing.publish(library, "town", emit)


def found():
    return sorted(each.text for each in shared().search("note", 50))


def shared():
    return sharing.SharedLibrary("town", load_settings())


def versions(chroma):
    return [each for each in chroma.list_collections() if each.name != "disputa.town"]


@pytest.mark.parametrize("sent", [2, NOTES], ids=["half sent", "all sent"])
def test_a_publisher_who_is_overtaken_still_publishes(sent):
    def overtake(event):
        if isinstance(event, Progress) and event.done == sent:
            for other in ("Bo", "Cy", "Di"):
                publish(other)
            assert found() == notes("Di")

    publish("Ada", overtake)
    assert found() == notes("Ada")


def test_racing_publishers_all_succeed_and_a_reader_sees_one_whole_version():
    authors = ("Ada", "Bo", "Cy")
    whole = [notes(author) for author in authors]
    all_sent = threading.Barrier(len(authors), timeout=60)

    def finish_together(event):
        if isinstance(event, Progress) and event.done == NOTES:
            all_sent.wait()

    with ThreadPoolExecutor(len(authors)) as pool:
        for lap in range(5):
            racing = [pool.submit(publish, author, finish_together) for author in authors]
            # In the first lap they race to make the name, and there is nothing to read yet.
            while lap and not all(each.done() for each in racing):
                assert found() in whole
            for each in racing:
                each.result()
            assert found() in whole


def test_a_reader_whose_version_is_deleted_midway_takes_the_new_one(monkeypatch):
    publish("Ada")
    add_texts = Catalog.add_texts

    def overtaken(*arguments):
        monkeypatch.setattr(Catalog, "add_texts", add_texts)
        publish("Bo")
        publish("Cy")
        add_texts(*arguments)

    monkeypatch.setattr(Catalog, "add_texts", overtaken)
    assert found() == notes("Cy")


def test_old_versions_go_and_an_abandoned_one_goes_after_a_day(chroma, monkeypatch):
    def interrupt(event):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        publish("Ada", interrupt)
    for _ in range(3):
        publish("Bo")
    assert sorted(each.count() for each in versions(chroma)) == [2, NOTES, NOTES]

    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 25 * 3600)
    publish("Cy")
    assert [each.count() for each in versions(chroma)] == [NOTES, NOTES]
    assert found() == notes("Cy")


def test_a_library_of_the_first_release_is_read_and_replaced(chroma):
    embedder, texts = shared().embedder, notes("Ada")
    for name in ("disputa-passages.town.older", "disputa-passages.town.old"):
        chroma.create_collection(name, embedding_function=None).add(
            ids=[str(n) for n in range(NOTES)],
            embeddings=embedder.documents(texts, ignore),
            documents=texts,
            metadatas=[{"source": "a.txt", "page": 0, "label": ""}] * NOTES,
        )
    about = {"collection": name, "embedder": embedder.identity}
    chroma.create_collection("disputa.town", metadata=about, embedding_function=None)
    assert found() == texts

    publish("Bo")
    assert (found(), len(versions(chroma))) == (notes("Bo"), 2)


def test_a_copy_is_made_anew_for_another_model_of_the_same_name(monkeypatch):
    publish("Ada")
    assert found() == notes("Ada")
    monkeypatch.setattr("tests.fake_server.embedding", lambda text: [1.0, len(text), 2.0])
    publish("Bo")
    assert found() == notes("Bo")
