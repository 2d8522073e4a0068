#!/bin/sh
# Installs a Chrome if the given browserd finds none, and says so first.
set -eu
browserd=$1

report=$("$browserd" doctor 2>&1) && exit 0
case $report in
  *"found no Chrome"* | *snap*) ;;
  *) echo "$report" >&2; exit 1 ;;
esac

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

if [ "$(uname)" = Darwin ] && command -v brew >/dev/null; then
  echo "No Chrome was found. Installing Google Chrome with Homebrew."
  brew install --cask google-chrome
elif grep -qs '^ID.*ubuntu' /etc/os-release && [ "$(uname -m)" = x86_64 ]; then
  # Ubuntu's own Chromium is a snap, which cannot be driven over a pipe.
  echo "No usable Chrome was found. Installing Google Chrome from Google's package, with apt."
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  as_root apt-get update
  as_root apt-get install -y curl
  curl -fL -o "$folder/chrome.deb" https://dl.google.com/linux/direct/google-chrome-stable_current_amd64.deb
  as_root apt-get install -y "$folder/chrome.deb"
elif grep -qs '^ID=debian' /etc/os-release; then
  echo "No Chrome was found. Installing Chromium's headless shell with apt."
  as_root apt-get update
  as_root apt-get install -y --no-install-recommends chromium-headless-shell chromium-sandbox fonts-liberation
else
  echo "$report" >&2
  exit 1
fi
"$browserd" doctor
