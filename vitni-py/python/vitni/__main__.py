"""`python -m vitni COMMAND`: the protocol's commands, which exit with 0 whatever the answer."""

import sys

from . import _native
from .protocol import COMMANDS

USAGE = f"""Usage: python -m vitni COMMAND < input.json

Reads one JSON object and prints one line. The exit status is 0 whatever the answer.
Commands: {" ".join(COMMANDS)}
For check, audit and the other everyday commands, install the Rust program vitni-verify."""


def answer(command: str) -> tuple[str, str | None]:
    """The line to print, and the cause of any error."""
    stdin = b""
    if command in COMMANDS and command != "profiles":
        try:
            with open(0, "rb", closefd=False) as stream:
                if stream.isatty():
                    print("vitni: waiting for one JSON object on stdin", file=sys.stderr)
                # One byte more than the limit is enough for the command to refuse it.
                stdin = stream.read(_native.MAX_INPUT_BYTES + 1)
        except OSError as error:
            return '{"error":"stdin_read_error"}', str(error)
    return _native.run(command if command in COMMANDS else "", stdin)


def main(arguments: list[str]) -> int:
    if arguments in (["-h"], ["--help"]):
        print(USAGE)
        return 0
    if len(arguments) > 1:
        # A script that was written for the Rust program must not pass here with nothing checked.
        print(USAGE, file=sys.stderr)
        return 2
    line, cause = answer(arguments[0]) if arguments else ('{"error":"missing_command"}', USAGE)
    if cause:
        print(f"vitni: {cause}", file=sys.stderr)
    sys.stdout.buffer.write(f"{line}\n".encode())
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
