import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, audit_all, new_performer

import vitni

EXAMPLES = ROOT / "vitni-py/examples"
OFFLINE = {
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "SPARK_LOCAL_IP": "127.0.0.1",
}


def run(*command, **variables):
    ran = subprocess.run(
        command, env=os.environ | OFFLINE | variables, capture_output=True, check=False, text=True, timeout=1200
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


@pytest.mark.parametrize("framework", ["pydantic_ai", "openai_agents", "langchain"])
def test_an_agent_and_its_tools_leave_one_tree(framework):
    new_performer("agent"), new_performer("weather")
    run(sys.executable, EXAMPLES / f"with_{framework}.py")
    report = audit_all(by="method", complete=True)
    costs = {group.values["method"]: (group.failed, group.totals.usd_micros) for group in report.groups}
    assert (report.valid, len(report.trees)) == (True, 1)
    assert costs == {"local:plan": (0, 0), "local:book": (0, 90_000_000), "mcp:forecast": (0, 2_000)}
    # The agent lists the server's receipt as a child only if its client has verified that receipt.
    assert [it.reason for it in vitni.Verifier("keys.json").audit("agent.jsonl").findings] == ["missing_child"]


def test_spark_on_two_workers_gives_the_totals_of_one_audit():
    chance, stranger = random.Random(1), vitni.Performer.generate("stranger")
    performers = [vitni.Performer.generate(name) for name in ("planner", "search", "writer")]
    for performer in performers:
        performer.save(f"{performer.id}.key", "keys.json")

    def sign(performer, parent):
        cost = vitni.Cost(chance.randrange(1000), chance.choice([5, 10**25]), chance.randrange(100))
        return performer.sign("local:work", inputs="", outputs="", cost=cost, parent=parent)

    def tree(parent, depth):
        receipt = sign(stranger if chance.random() < 0.02 else chance.choice(performers), parent)
        return [receipt, *(line for _ in range(depth and 2) for line in tree(receipt, depth - 1))]

    lines = [line for _ in range(300) for line in tree(None, 3) if chance.random() > 0.02]
    root = sign(performers[0], None)
    disowned = {"receipt_id": vitni.Verifier("keys.json").verify(root).receipt_id, "performer_id": "writer"}
    lines += [root, sign(performers[1], disowned), "", "damaged", *chance.sample(lines, 50)]
    chance.shuffle(lines)
    for shard in range(4):
        Path(f"{shard}.jsonl").write_text("\n".join(lines[shard::4]))

    settings = ["spark.ui.enabled=false", "spark.driver.host=127.0.0.1", "spark.driver.bindAddress=127.0.0.1"]
    flags = ["--master", "local-cluster[2,1,1024]", *(part for it in settings for part in ("--conf", it))]
    tools, job = Path(sys.executable).parent, [EXAMPLES / "spark_audit.py", "keys.json", Path.cwd() / "*.jsonl"]
    printed = run(tools / "spark-submit", *flags, *job, PATH=f"{tools}{os.pathsep}{os.environ['PATH']}")
    *totals, rejected = (json.loads(line) for line in printed.splitlines() if line.startswith("{"))

    report = audit_all()
    assert {row.pop("performer_id"): row for row in totals} == report.json["by_performer"]
    assert {it.reason for it in report.findings} >= {"missing_parent", "parent_identity_mismatch", "unknown_key"}
    assert set(rejected["rejected"]) == {"malformed", "unknown_key"}
