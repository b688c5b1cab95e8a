"""Judges a chaos run from what a consumer received. It uses none of Intake's code."""

import json
from collections import Counter, defaultdict


def judge(cluster, wanted, shipped_model):
    """Counts, and failures. `wanted` has each batch's documents from a run without faults."""
    bodies = defaultdict(set)
    for message in cluster.received["documents"]:
        document = json.loads(message.value())
        bodies[document["id"], document["revision"]].add(message.value())
    current = defaultdict(list)
    for document in cluster.current():
        current[document["batch"]].append(document)
    receipts = {
        r["batch"]: r for r in sorted(cluster.values("batches"), key=lambda r: r["revision"])
    }

    failures = Counter(lost=0, doubled=0, two_bodies=0, differing=0, wrong_receipts=0, rejected=0)
    failures["two_bodies"] = sum(len(versions) > 1 for versions in bodies.values())
    failures["rejected"] = len(cluster.received["rejected"])
    failures["named_but_unsent"] = sum(
        (document["id"], document["revision"]) not in bodies
        for receipt in cluster.values("batches")
        for document in receipt["documents"]
    )
    for batch, documents in wanted.items():
        found = current[batch]
        placed = Counter(page["seq"] for document in found for page in document["pages"])
        failures["lost"] += sum(not placed[page["seq"]] for d in documents for page in d["pages"])
        failures["doubled"] += sum(count > 1 for count in placed.values())
        # The second model names its classes in capitals, and a batch keeps one model.
        case = str if found and found[0]["model"] == shipped_model else str.upper
        failures["differing"] += [outline(d) for d in found] != [
            outline(d, case) for d in documents
        ]
        named = [{"id": d["id"], "revision": d["revision"]} for d in found]
        failures["wrong_receipts"] += receipts.get(batch, {}).get("documents") != named
    documents = [document for found in current.values() for document in found]
    counts = {
        "pages": sum(len(d["pages"]) for found in wanted.values() for d in found),
        "documents": len(documents),
        "by_second_model": sum(document["model"] != shipped_model for document in documents),
        "revised": sum(revision > 1 for _, revision in bodies),
        "repeats": len(cluster.received["documents"]) - len(bodies),
    }
    return counts, failures


def outline(document, case=str):
    pages = [(page["seq"], page["text"], page["error"]) for page in document["pages"]]
    return document["class"] and case(document["class"]), pages
