"""A self-signed certificate, for trials."""

import ipaddress
import socket
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from solewatch.core.db import now
from solewatch.core.storage.disk import write_private
from solewatch.errors import SetupError

_LIFETIME = timedelta(days=397)  # the longest that phones accept


def self_signed(folder: Path, host: str) -> tuple[Path, Path]:
    """The certificate and key files. They are reused while they fit, since clients pin them."""
    certificate_file, key_file = folder / "tls-cert.pem", folder / "tls-key.pem"
    hosts = dict.fromkeys([host, "localhost", "127.0.0.1", "::1", socket.gethostname()])
    names = x509.SubjectAlternativeName(map(_general_name, hosts))
    with suppress(FileNotFoundError, ValueError):
        old = x509.load_pem_x509_certificate(certificate_file.read_bytes())
        old_names = old.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        lasts = old.not_valid_after_utc > now() + timedelta(days=30)
        if lasts and key_file.exists() and _general_name(host) in old_names:
            return certificate_file, key_file

    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Solewatch")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now() - timedelta(days=1))
        .not_valid_after(now() + _LIFETIME)
        .add_extension(names, critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(key_file, secret)
        write_private(certificate_file, certificate.public_bytes(pem))
    except OSError as error:
        raise SetupError(f"Cannot write a certificate in {folder}: {error.strerror}.") from None
    return certificate_file, key_file


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
