"""Credentials, against a stand-in that speaks TLS and issues tokens."""

import base64
import datetime
import ipaddress
import json
import ssl
import time
from urllib.parse import parse_qsl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from gcs_client import LARGE, SMALL, Client, records
from gcs_mock import Storage, as_json

KEY = rsa.generate_private_key(65537, 2048)
PEM = KEY.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8,
                        serialization.NoEncryption()).decode()
ACCOUNT = {"type": "service_account", "client_email": "feeds@example.com", "private_key": PEM,
           "private_key_id": "key-1"}
USER = {"type": "authorized_user", "client_id": "client", "client_secret": "secret&more",
        "refresh_token": "1//secret+refresh", "quota_project_id": "payer"}
GCLOUD_FILE = "application_default_credentials.json"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "stand-in")])
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    made = x509.CertificateBuilder(name, name, KEY.public_key(), 1, now - day, now + day) \
        .add_extension(address, False).sign(KEY, hashes.SHA256())
    path = tmp_path_factory.mktemp("tls") / "certificate.pem"
    path.write_text(made.public_bytes(serialization.Encoding.PEM).decode() + PEM)
    return str(path)


def decoded(text):
    assert not set(text) & set("+/=")
    return base64.urlsafe_b64decode(text + "==")


def check_grant(form):
    if form["grant_type"] == "refresh_token":
        assert all(form[name] == USER[name] for name in ("client_id", "client_secret", "refresh_token"))
        return
    assert form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
    signed, _, signature = form["assertion"].rpartition(".")
    KEY.public_key().verify(decoded(signature), signed.encode(), padding.PKCS1v15(), hashes.SHA256())
    header, claims = (json.loads(decoded(piece)) for piece in signed.split("."))
    assert header == {"alg": "RS256", "typ": "JWT", "kid": "key-1"}
    assert claims["iat"] <= time.time() < claims["exp"] == claims["iat"] + 3600
    assert (claims["iss"], claims["aud"], claims["scope"]) == (
        ACCOUNT["client_email"], "https://oauth2.googleapis.com/token",
        "https://www.googleapis.com/auth/devstorage.read_write")


def issue(storage, lifetime=3600):
    token = f"secret-token-{len(storage.requests)}-{len(storage.tokens)}"
    storage.tokens.add(token)
    return as_json({"access_token": token, "expires_in": lifetime, "token_type": "Bearer"})


@pytest.fixture
def storage(certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    storage = Storage(tls)
    storage.tokens = set()
    storage.on_token = lambda request: check_grant(dict(parse_qsl(request.body.decode()))) or issue(storage)
    yield storage
    storage.close()


@pytest.fixture
def plain():
    """The metadata service, or an emulator."""
    storage = Storage()
    yield storage
    storage.close()


@pytest.fixture
def client(fixrec, storage, plain, certificate):
    return Client(fixrec, plain.host, FIXREC_GCS_ENDPOINT=storage.url, SSL_CERT_FILE=certificate)


def save(client, storage, document, name="key.json", **changes):
    path = client.fixrec.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({**document, "token_uri": f"{storage.url}/token", **changes}))
    if name == "key.json":
        client.environment["GOOGLE_APPLICATION_CREDENTIALS"] = name


def keeps_secrets(result):
    return "secret" not in result.err and PEM.split("\n")[1] not in result.err


def test_a_service_account_signs_for_one_token(client, storage, fixrec):
    save(client, storage, ACCOUNT)
    save(client, storage, USER, f".config/gcloud/{GCLOUD_FILE}")
    client.upload(LARGE, "--report", "report.json").ok()
    assert storage.kinds().count("token") == 1 and b"assertion=" in storage.requests[0].body
    assert "secret" not in (fixrec.folder / "report.json").read_text()


@pytest.mark.parametrize("folder, environment", [
    (".config/gcloud", {}), ("other", {"CLOUDSDK_CONFIG": "other"})])
def test_a_users_credentials_are_found_where_gcloud_keeps_them(client, storage, folder, environment):
    save(client, storage, USER, f"{folder}/{GCLOUD_FILE}")
    client.environment.update(environment)
    client.upload(SMALL).ok()
    assert storage.contents() == {"out.dat": records(SMALL)}
    assert storage.requests[-1].headers["x-goog-user-project"] == "payer"


@pytest.mark.parametrize("variable", ["GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN"])
def test_a_token_in_the_environment(client, storage, variable):
    client.environment[variable] = "secret-given\n"
    refused = client.upload(LARGE)
    refused.fails(3, "does not accept the credentials")
    assert keeps_secrets(refused) and storage.kinds() == ["start"]
    storage.tokens.add("secret-given")
    client.upload(SMALL).ok()


def test_a_token_is_refreshed_before_it_ends(client, storage):
    save(client, storage, ACCOUNT)
    storage.on_token = lambda request: issue(storage, lifetime=0)
    client.upload(LARGE).ok()
    sent = [request.headers["Authorization"] for request in storage.requests if request.kind != "token"]
    assert len(set(sent)) == len(sent) == 6


def test_a_token_revoked_during_an_upload_is_replaced_once(client, storage):
    save(client, storage, ACCOUNT)
    storage.fault = lambda request: storage.tokens.clear() if request.number == 2 else None
    client.upload(LARGE).ok()
    assert storage.kinds().count("token") == 2 and list(storage.objects) == ["out.dat"]


@pytest.mark.parametrize("fault", ["drop", as_json({}, 503), as_json({"error": "server_error"}, 400)])
def test_the_token_endpoint_is_retried(client, storage, fault):
    save(client, storage, USER)
    storage.fault = lambda request: fault if request.number == 0 else None
    client.upload(SMALL, "--retry-seconds", 2).ok()
    assert storage.kinds() == ["token", "token", "head", "put"]


@pytest.mark.parametrize("document, cure", [(ACCOUNT, "clock"), (USER, "application-default login")])
def test_refused_credentials_are_not_quoted(client, storage, document, cure):
    save(client, storage, document)
    storage.on_token = lambda request: as_json(
        {"error": "invalid_grant", "error_description": f"secret {request.body}"}, 400)
    result = client.upload(SMALL)
    result.fails(3, "key.json", "invalid_grant", cure)
    assert keeps_secrets(result) and storage.kinds() == ["token"]


@pytest.mark.parametrize("changes, words", [
    ({"private_key": "secret"}, "not an RSA key"), ({"client_email": None}, "client_email"),
    ({"type": "external_account"}, "GOOGLE_OAUTH_ACCESS_TOKEN"),
    ({"quota_project_id": "a\r\nb: c"}, "quota")])
def test_unusable_key_files(client, storage, changes, words):
    save(client, storage, ACCOUNT, **changes)
    result = client.upload(SMALL)
    result.fails(2, "key.json", words)
    assert keeps_secrets(result) and storage.connections == 0


@pytest.mark.parametrize("variable, value", [
    ("GOOGLE_APPLICATION_CREDENTIALS", json.dumps(USER)), ("GOOGLE_OAUTH_ACCESS_TOKEN", "secret\r\nHost: a")])
def test_unusable_variables_are_not_quoted(client, storage, variable, value):
    client.environment[variable] = value
    result = client.upload(SMALL)
    result.fails(2, variable)
    assert keeps_secrets(result) and storage.connections == 0


def test_without_credentials_nothing_is_contacted(client, storage, plain):
    for result in client.upload(SMALL), client.download():
        result.fails(2, "gcloud auth application-default login", "GOOGLE_APPLICATION_CREDENTIALS",
                     "--metadata-credentials")
    assert storage.connections == plain.connections == 0


def test_the_metadata_service_is_asked_when_chosen(client, storage, plain):
    plain.on_token = lambda request: issue(storage)
    client.upload(SMALL, "--metadata-credentials").ok()
    [request] = plain.requests
    assert request.path == "/computeMetadata/v1/instance/service-accounts/default/token"
    assert request.headers["Metadata-Flavor"] == "Google"


def test_an_unknown_certificate_is_refused_at_once(client, storage):
    client.environment["GOOGLE_OAUTH_ACCESS_TOKEN"] = "secret"
    del client.environment["SSL_CERT_FILE"]
    client.upload(SMALL).fails(3, "certificate", "SSL_CERT_FILE")
    assert storage.connections == 1 and not storage.requests


def test_credentials_never_go_without_tls(client, storage, plain):
    save(client, storage, USER, token_uri=f"{plain.url}/token")
    client.upload(SMALL).fails(2, "https")
    save(client, storage, USER)
    client.environment["FIXREC_GCS_ENDPOINT"] = plain.url
    client.upload(SMALL).fails(2, "https")
    assert plain.connections == 0


@pytest.mark.parametrize("form", ["http://{}", "{}", "http://{}/storage/v1/"])
def test_an_emulator_is_sent_no_credentials(client, storage, plain, form):
    save(client, storage, USER)
    client.environment.update(STORAGE_EMULATOR_HOST=form.format(plain.host),
                              GOOGLE_OAUTH_ACCESS_TOKEN="secret")
    client.upload(SMALL, "--metadata-credentials").ok()
    assert plain.kinds() == ["head", "put"] and storage.connections == 0
    assert not any("Authorization" in request.headers for request in plain.requests)
