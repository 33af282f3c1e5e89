"""Times `gate --receipt` on a whole receipt, in turns with cosign verifying one envelope of it.

Run it with a release build of `tallybook`, `cosign` and `ssh-keygen` on PATH.
"""

import base64
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROUNDS = 50
FILES = 1000
TARGET = 5
TEST_RESULT = "https://in-toto.io/attestation/test-result/v0.1"

# Leaves a clone with no ledger in ~/job, on a branch of one commit, and that commit's receipt.
SETUP = rf"""
git config --global user.name demo && git config --global user.email demo@example.org
ssh-keygen -q -t ed25519 -N '' -C '' -f key
git init -q -b main author && cd author
for number in $(seq {FILES}); do echo "$number" >"file-$number"; done
tallybook init --check 'grep -q 1 file-1'
printf '[gate]\nsigners = ["box %s"]\n' "$(cut -d ' ' -f 1,2 ~/key.pub)" >>tallybook.toml
git add -A && git commit -qm Start && git switch -qc work
echo 11 >file-1 && git commit -qam Edit
tallybook check
tallybook receipt --signer ~/key >~/receipt.jsonl
git cat-file tree 'HEAD^{{tree}}' >~/tree.raw
git clone -q . ~/job
"""


def as_pem(openssh: str) -> str:
    """An Ed25519 key's DER form is a fixed prefix and the 32 bytes that end its OpenSSH form."""
    der = bytes.fromhex("302a300506032b6570032100") + base64.b64decode(openssh.split()[1])[-32:]
    text = base64.b64encode(der).decode()
    return f"-----BEGIN PUBLIC KEY-----\n{text}\n-----END PUBLIC KEY-----\n"


def milliseconds(command: list[str], folder: Path, home: Path) -> float:
    env = {"PATH": os.environ["PATH"], "HOME": str(home)}
    started = time.perf_counter()
    finished = subprocess.run(command, cwd=folder, env=env, capture_output=True, check=False)
    elapsed = time.perf_counter() - started
    if finished.returncode:
        raise SystemExit(f"{command[0]} failed:\n{(finished.stdout + finished.stderr).decode()}")
    return elapsed * 1000


def compare(home: Path) -> None:
    milliseconds(["bash", "-ec", SETUP], home, home)
    (home / "key.pem").write_text(as_pem((home / "key.pub").read_text()))
    envelope = next(
        line
        for line in (home / "receipt.jsonl").read_text().splitlines()
        if json.loads(base64.b64decode(json.loads(line)["payload"]))["predicateType"] == TEST_RESULT
    )
    (home / "envelope.json").write_text(envelope)

    gate = ["tallybook", "gate", "--base", "origin/main", "--receipt", "../receipt.jsonl"]
    cosign = ["cosign", "verify-blob-attestation", "--key", "key.pem", "--insecure-ignore-tlog"]
    cosign += ["--type", TEST_RESULT, "--signature", "envelope.json", "tree.raw"]
    rounds = [
        (milliseconds(gate, home / "job", home), milliseconds(cosign, home, home))
        for _ in range(ROUNDS + 1)
    ]
    # The first round warms the caches.
    ours, theirs = (statistics.median(times) for times in zip(*rounds[1:], strict=True))
    print(f"gate --receipt: {ours:.1f} ms; cosign: {theirs:.1f} ms (medians of {ROUNDS})")
    print(f"{theirs / ours:.1f} times as fast; the target is {TARGET}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder))
