#!/usr/bin/env bash
# Prints the Debian mirror that this machine's apt uses, and fails if there is none.
apt-get indextargets --no-release-info --format "\$(REPO_URI)" | grep -m 1 '/debian/$'
