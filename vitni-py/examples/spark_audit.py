"""Totals receipts by performer on a Spark cluster, as one audit of them all would.

    spark-submit spark_audit.py keys.json 'journals/*.jsonl'

The files hold one receipt a line, and every executor needs the vitni package. This prints a line of JSON for each
performer, and then one that counts the lines that were rejected, by reason.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import add
from typing import NamedTuple

from pyspark import RDD, SparkContext

import vitni

BATCH_LINES = 10_000


class Row(NamedTuple):
    """What joining and totalling need of a verified receipt. Python's integers keep amounts of any size exact."""

    id: str
    performer_id: str
    parent_id: str | None
    parent_performer_id: str | None
    cost: vitni.Cost


def verify(verifier: vitni.Verifier, lines: Iterable[str]) -> Iterator[Row | vitni.Rejected]:
    """Runs on the executors, to which Spark sends the verifier as a pickle."""
    lines = iter(lines)
    while batch := list(islice(lines, BATCH_LINES)):
        for it in verifier.verify_in(batch):
            if isinstance(it, vitni.Rejected):
                yield it
            else:
                parent = it.receipt["parent_receipt_hash"], it.receipt.get("parent_performer_id")
                yield Row(it.receipt_id, it.performer_id, *parent, it.cost)


def rooted(rows: "RDD[Row]") -> "RDD[Row]":
    """The receipts whose whole path to a root verifies. Each round joins one more level of the trees."""
    partitions = rows.getNumPartitions()
    children = rows.filter(lambda row: row.parent_id is not None).keyBy(lambda row: row.parent_id)
    children = children.partitionBy(partitions).cache()
    levels = [rows.filter(lambda row: row.parent_id is None).cache()]
    while levels[-1].count():
        parents = levels[-1].map(lambda row: (row.id, row.performer_id))
        pairs = children.join(parents, partitions).values()
        # A child that names its parent's performer counts only if it names the right one.
        level = pairs.filter(lambda pair: pair[0].parent_performer_id in (None, pair[1])).keys()
        level.localCheckpoint()
        levels.append(level)
    return rows.context.union(levels)


def amounts(row: Row) -> tuple[str, tuple[int, ...]]:
    return row.performer_id, (1, row.cost.tokens, row.cost.usd_micros, row.cost.wall_ms)


def main(keys: str, files: str) -> None:
    verifier = vitni.Verifier(keys)
    with SparkContext(appName="vitni audit") as spark:
        outcomes = spark.textFile(files).mapPartitions(lambda lines: verify(verifier, lines)).cache()
        # A receipt that is in several journals is counted once.
        rows = outcomes.filter(lambda it: not isinstance(it, vitni.Rejected)).keyBy(lambda row: row.id)
        distinct = rows.reduceByKey(lambda first, _: first).values()
        totals = rooted(distinct).map(amounts).reduceByKey(lambda one, other: tuple(map(add, one, other)), 1)
        for performer_id, (receipts, tokens, usd_micros, wall_ms) in sorted(totals.collect()):
            costs = {"tokens": str(tokens), "usd_micros": str(usd_micros), "wall_ms": str(wall_ms)}
            print(json.dumps({"performer_id": performer_id, "receipts": receipts, **costs}))
        reasons = outcomes.filter(lambda it: isinstance(it, vitni.Rejected)).map(lambda it: it.reason)
        print(json.dumps({"rejected": reasons.countByValue()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
