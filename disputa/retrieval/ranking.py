"""One ranking from keyword and vector scores."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from disputa.records.turns import NO_EVIDENCE, Passage
from disputa.retrieval.catalog import Catalog
from disputa.retrieval.keywords import Keywords, write_keywords
from disputa.retrieval.vectors import Vectors

_CANDIDATES = 200
# Contents and references have the words of every query.
_LISTED = 0.5


@dataclass(frozen=True)
class Weights:
    """The shares of a score that come from meaning, the passage's words and its page's words."""

    meaning: float = 0.5
    words: float = 0.25
    page_words: float = 0.25


class Query(NamedTuple):
    text: str
    vector: np.ndarray
    k: int
    weights: Weights
    sources: Collection[str]
    evidence_only: bool


def write_search_files(catalog: Catalog, folder: Path) -> None:
    places = catalog.places()
    pages = ((place.source, place.page) for place in places)
    write_keywords(zip(pages, catalog.texts(places), strict=True), folder / "keywords")
    with closing(Vectors(folder / catalog.note("chroma"))) as vectors:
        vectors.mirror({place.text_id for place in places}, catalog.vectors)


class Ranker:
    """Searches one revision of a catalog."""

    def __init__(self, catalog: Catalog, folder: Path) -> None:
        self.revision = catalog.revision
        self._keywords = Keywords(folder / "keywords")
        self._vectors = Vectors(folder / catalog.note("chroma"))
        self._places = catalog.places()
        self._rows: dict[str, list[int]] = {}
        for row, place in enumerate(self._places):
            self._rows.setdefault(place.text_id, []).append(row)

    def search(self, catalog: Catalog, query: Query) -> list[Passage]:
        text, vector, k, weights, sources, evidence_only = query
        own, page = self._keywords.scores(text)
        by_words = weights.words * _scaled(own) + weights.page_words * _scaled(page)
        rows = self._within(sources, by_words) if sources else self._anywhere(vector, k, by_words)
        if evidence_only:
            rows = [row for row in rows if self._places[row].part not in NO_EVIDENCE]
        if not rows:
            return []

        # Chroma only nominates. Its search is approximate, and scores must not depend on that.
        vectors = catalog.vectors([self._places[row].text_id for row in rows])
        closeness = (vectors * vector).sum(axis=1)
        worth = [_LISTED if self._places[row].part in NO_EVIDENCE else 1 for row in rows]
        scores = ((weights.meaning * _scaled(closeness) + by_words[rows]) * worth).round(6)
        return [
            catalog.passage(self._places[rows[at]], float(scores[at]))
            for at in np.argsort(-scores, kind="stable")[:k]
        ]

    def _anywhere(self, vector: np.ndarray, k: int, by_words: np.ndarray) -> list[int]:
        count = min(max(_CANDIDATES, k), len(self._rows))
        nearest = self._vectors.nearest(vector, count)
        if len(nearest) < count // 2 or not all(id_ in self._rows for id_ in nearest):
            raise LookupError("Chroma does not hold what the catalog does.")
        best_by_words = np.argsort(-by_words, kind="stable")[:count]
        ids = {*nearest, *(self._places[row].text_id for row in best_by_words)}
        # A text found in several places is given once, from the place that suits the query best.
        return sorted(max(self._rows[id_], key=by_words.__getitem__) for id_ in ids)

    def _within(self, sources: Collection[str], by_words: np.ndarray) -> list[int]:
        """A few documents have so few passages that all can be scored."""
        rows = (row for row, place in enumerate(self._places) if place.source in sources)
        best_last = sorted(rows, key=by_words.__getitem__)
        return sorted({self._places[row].text_id: row for row in best_last}.values())

    def close(self) -> None:
        self._vectors.close()


def _scaled(scores: np.ndarray) -> np.ndarray:
    """As a share of the best score."""
    return np.asarray(scores.clip(min=0) / max(float(scores.max()), 1e-9))
