"""Django's admin, django-allauth and a Leaflet map, with thirty users. It prints its URL and serves until it is ended.

Usage: python site_under_test.py FOLDER_FOR_ITS_DATABASE
"""

import secrets
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import django
from django.conf import settings
from django.core.management import call_command
from django.http import HttpRequest, HttpResponse
from django.urls import include, path

PASSWORD = "correct horse battery"
MAP = """<!doctype html><meta name=viewport content="width=device-width"><title>Map</title>
<link rel=stylesheet href=/static/leaflet/leaflet.css><script src=/static/leaflet/leaflet.js></script>
<div id=map style="height: 400px"></div><script>
const map = L.map('map').on('locationfound', found => map.openPopup(`You are at ${found.latlng}`, found.latlng));
map.locate({setView: true, maxZoom: 12, watch: true});
</script>"""
EXPORTING = """<!doctype html><title>Export</title><p>Your download will begin shortly.
<script>setTimeout(() => location = '/users.csv', 1500)</script>"""

urlpatterns: list[Any] = []


def configure(folder: Path) -> None:
    apps = ["admin", "auth", "contenttypes", "humanize", "messages", "sessions", "staticfiles"]
    processors = [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ]
    templates = {"APP_DIRS": True, "OPTIONS": {"context_processors": processors}}
    leaflet = find_spec("leaflet")
    assert leaflet and leaflet.origin
    settings.configure(
        SECRET_KEY=secrets.token_hex(),
        DEBUG=True,
        ROOT_URLCONF=__name__,
        TIME_ZONE="UTC",
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "site.db"}},
        INSTALLED_APPS=[*(f"django.contrib.{app}" for app in apps), "allauth", "allauth.account", "allauth.mfa"],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.locale.LocaleMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
            "allauth.account.middleware.AccountMiddleware",
        ],
        TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", **templates}],
        STATIC_URL="/static/",
        STATICFILES_DIRS=[Path(leaflet.origin).parent / "static"],
        AUTHENTICATION_BACKENDS=["allauth.account.auth_backends.AuthenticationBackend"],
        LOGIN_REDIRECT_URL="/admin/",
        ACCOUNT_EMAIL_VERIFICATION="none",
        MFA_SUPPORTED_TYPES=["totp", "webauthn"],
        MFA_PASSKEY_LOGIN_ENABLED=True,
        MFA_WEBAUTHN_ALLOW_INSECURE_ORIGIN=True,
        MFA_TOTP_TOLERANCE=1,
    )
    django.setup()


def fill() -> None:
    """Django's models can be imported only once it is set up."""
    from allauth.mfa.totp.internal.auth import TOTP
    from django.contrib import admin
    from django.contrib.auth.admin import UserAdmin
    from django.contrib.auth.models import Group, User

    call_command("migrate", verbosity=0)
    for name in ("ada", "grace", "edsger"):
        User.objects.create_superuser(name, password=PASSWORD)
    TOTP.activate(User.objects.get(username="edsger"), "JBSWY3DPEHPK3PXP")
    User.objects.bulk_create(User(username=f"customer{number}") for number in range(27))
    Group.objects.bulk_create(Group(name=name) for name in ("Buyers", "Sellers"))

    def export(*_: object) -> HttpResponse:
        return HttpResponse(EXPORTING)

    def users_csv(_: HttpRequest) -> HttpResponse:
        names = "\n".join(User.objects.order_by("id").values_list("username", flat=True))
        return HttpResponse(names, headers={"Content-Disposition": "attachment; filename=users.csv"})

    admin.site.unregister(User)
    admin.site.register(User, UserAdmin, autocomplete_fields=["groups"], actions=[export])
    urlpatterns[:] = [
        path("admin/", admin.site.urls),
        path("accounts/", include("allauth.urls")),
        path("map/", lambda _: HttpResponse(MAP)),
        path("users.csv", users_csv),
    ]


def serve() -> None:
    from django.contrib.staticfiles.handlers import StaticFilesHandler
    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
    from django.core.wsgi import get_wsgi_application

    with ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler) as server:
        server.set_app(StaticFilesHandler(get_wsgi_application()))
        # A passkey needs a name, and not an address.
        print(f"http://localhost:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    configure(Path(sys.argv[1]))
    fill()
    serve()
