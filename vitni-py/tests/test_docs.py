import re
import subprocess
import sys
from pathlib import Path

from conftest import ROOT


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def run(code):
    """Each `print` has to print what the comment after it says."""
    Path("example.py").write_text(code)
    ran = subprocess.run([sys.executable, "example.py"], capture_output=True, check=False, text=True)
    assert (ran.stderr, ran.stdout.splitlines()) == ("", re.findall(r"print\(.*\)  # (.*)", code))
    assert ran.stdout


def test_the_readmes_example_runs():
    run(*blocks("README.md"))


def test_the_packages_readme_example_runs():
    run(*blocks("vitni-py/README.md"))


def test_the_manuals_examples_run_in_order():
    run("\n".join(blocks("docs/python.md")))
