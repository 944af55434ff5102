import json
from base64 import urlsafe_b64decode
from pathlib import Path

import pytest

import vitni

ROOT = Path(__file__).parents[2]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def new_performer(name, **options):
    """A performer with the files NAME.key and NAME.jsonl, whose key is in keys.json."""
    vitni.Performer.generate(name).save(f"{name}.key", "keys.json")
    return vitni.Performer(f"{name}.key", journal=f"{name}.jsonl", **options)


def journalled(name):
    """The receipts in NAME.jsonl, all of which have to verify."""
    outcomes = vitni.Verifier("keys.json").verify_in(f"{name}.jsonl")
    assert all(outcome.valid for outcome in outcomes), outcomes
    return outcomes


def audit_all(**query):
    return vitni.Verifier("keys.json").audit(*sorted(Path().glob("*.jsonl")), **query)


def payload(signed):
    return json.loads(urlsafe_b64decode(signed.split(".")[1] + "=="))
