"""Two outside verifiers read a real receipt. Neither needs a network. `cosign` must be on PATH."""

import base64
import copy
import json
from typing import Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from forge import Finished, Forge
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey  # type: ignore[attr-defined]

Json = dict[str, Any]

TEST_RESULT = "https://in-toto.io/attestation/test-result/v0.1"


def statement(envelope: Json) -> Any:
    return json.loads(base64.b64decode(envelope["payload"]))


def changed(envelope: Json) -> Json:
    """The envelope with one more space in its payload, so that only the signature is wrong."""
    payload = base64.b64decode(envelope["payload"]) + b" "
    return envelope | {"payload": base64.b64encode(payload).decode()}


class Verifiers(Forge):
    def setUp(self) -> None:
        super().setUp()
        self.sh(
            """
            tallybook task create 'Greet the world'
            export TALLYBOOK_SESSION=$(tallybook session start --agent author)
            tallybook task claim 1
            echo 'hello, world' >greeting.txt
            git commit -qam 'Greet the world'
            tallybook check
            tallybook report 1 --outcome done
            unset TALLYBOOK_SESSION
            tallybook task accept 1
            git cat-file tree 'HEAD^{tree}' >~/tree.raw
            git cat-file tree 'main^{tree}' >~/other.raw
            """
        )
        self.envelopes: list[Json] = [json.loads(line) for line in self.receipt().splitlines()]
        kinds = {statement(envelope)["predicateType"] for envelope in self.envelopes}
        self.assertLess({TEST_RESULT}, kinds)

        public = serialization.load_ssh_public_key(self.key.with_suffix(".pub").read_bytes())
        assert isinstance(public, Ed25519PublicKey)
        pem = public.public_bytes(
            serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
        )
        (self.home / "key.pem").write_bytes(pem)
        fingerprint = self.sh("ssh-keygen -l -f ~/key.pub").split()[1]
        self.public = SSlibKey.from_crypto(public, keyid=fingerprint)

    def cosign(self, envelope: Json, subject: str = "tree.raw") -> Finished:
        (self.home / "envelope.json").write_text(json.dumps(envelope))
        return self.attempt(
            "cosign verify-blob-attestation --key key.pem --insecure-ignore-tlog"
            f' --type "$TYPE" --signature envelope.json {subject}',
            self.home,
            TYPE=statement(envelope)["predicateType"],
        )

    def securesystemslib(self, envelope: Json) -> list[str]:
        # `from_dict` rewrites the signatures that it is given.
        return list(Envelope.from_dict(copy.deepcopy(envelope)).verify([self.public], 1))

    def test_cosign_accepts_each_envelope_only_unchanged_and_for_its_tree(self) -> None:
        for envelope in self.envelopes:
            self.assertIn("Verified OK", self.exits(0, self.cosign(envelope)))
            self.assertIn("signatures", self.exits(1, self.cosign(changed(envelope))))
            self.assertIn("subject", self.exits(1, self.cosign(envelope, "other.raw")))

    def test_securesystemslib_accepts_each_envelope_only_unchanged(self) -> None:
        for envelope in self.envelopes:
            self.assertEqual(self.securesystemslib(envelope), [self.public.keyid])
            with self.assertRaises(VerificationError):
                self.securesystemslib(changed(envelope))
