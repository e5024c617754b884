#!/usr/bin/env bash
# fetch_mediawiki.sh DEBIAN_RELEASE FOLDER
# Unpacks that release's MediaWiki, from the mirror that this machine's apt uses. It needs no root,
# as apt keeps its lists in a scratch folder. Installing the package would also bring a web server.
set -euo pipefail
release=$1 folder=$2

mirror=$("$(dirname "$0")/debian_mirror.sh") || {
  echo "MediaWiki is fetched with apt, which knows no Debian mirror on this machine." \
    "Unpack MediaWiki into $folder yourself, and try again." >&2
  exit 1
}
scratch=$(mktemp --directory "$folder.XXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p lists/partial
keys=/usr/share/keyrings/debian-archive-keyring.gpg
echo "deb [signed-by=$keys target=Packages] $mirror $release main" >sources.list
apt=(apt-get -qq -o "Dir::Etc::SourceList=$scratch/sources.list" -o Dir::Etc::SourceParts=-
  -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update --error-on=any
"${apt[@]}" download mediawiki mediawiki-classes
for package in *.deb; do dpkg-deb --extract "$package" .; done

# Drop what ties it to Debian's own folders in /var and /etc.
cd usr/share/mediawiki
rm LocalSettings.php config extensions images includes/PlatformSettings.php
mv extensions-core extensions
cd "$scratch"
cp --recursive --dereference --link usr/share/mediawiki unpacked
mv unpacked "$folder"
