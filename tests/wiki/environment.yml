# What runs the tests' MediaWiki, which `dev` takes from Debian. Older builds lack intl and mbstring.
name: mwhist-wiki
channels:
  - conda-forge
  - nodefaults
dependencies:
  - php=8.5
