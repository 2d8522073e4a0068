#!/bin/sh
# Writes cert.pem and key.pem for 127.0.0.1 into the given folder, for the clients' tests of TLS.
set -eu
openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=browserd -addext subjectAltName=IP:127.0.0.1 \
  -keyout "$1/key.pem" -out "$1/cert.pem" 2>/dev/null
