"""Makes the authority and the loopback certificate of the sandbox's Kubernetes API servers: certificates.py FOLDER"""

import sys
from datetime import datetime, timedelta, timezone
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509  # type: ignore[import-not-found,unused-ignore]
from cryptography.hazmat.primitives import asymmetric, hashes, serialization  # type: ignore[import-not-found,unused-ignore]

PEM = serialization.Encoding.PEM


def main(folder: Path) -> None:
    authority_key, server_key = (asymmetric.rsa.generate_private_key(65537, 2048) for _ in range(2))
    authority_name = x509.Name.from_rfc4514_string("CN=kubernetes")
    now = datetime.now(timezone.utc)
    common = (
        x509.CertificateBuilder()
        .issuer_name(authority_name)
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=3650))
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()), False)
    )
    authority = (
        common.subject_name(authority_name)
        .public_key(authority_key.public_key())
        .add_extension(x509.BasicConstraints(True, None), True)
        .add_extension(x509.KeyUsage(True, False, True, False, False, True, False, False, False), True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(authority_key.public_key()), False)
    )
    server = (
        common.subject_name(x509.Name.from_rfc4514_string("CN=kube-apiserver"))
        .public_key(server_key.public_key())
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
        .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), False)
    )
    folder.mkdir()
    for name, certificate in (("ca.crt", authority), ("server.crt", server)):
        signed = certificate.serial_number(x509.random_serial_number()).sign(authority_key, hashes.SHA256())
        (folder / name).write_bytes(signed.public_bytes(PEM))
    key = server_key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "server.key").write_bytes(key)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
