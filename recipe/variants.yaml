# The versions of all that builds the program or is in it. rattler-build reads this file beside the
# recipe, and ./dev installs each line's package, so keep to this one-line form.

# Toolchain
gxx_linux-64: ["15.*"]
# The oldest glibc that the program runs on.
sysroot_linux-64: ["2.28.*"]
cmake: ["4.4.*"]
ninja: ["1.13.*"]
ccache: ["4.14.*"]
mold: ["2.40.*"]

# Libraries
libarrow: ["25.*"]
libarrow-compute: ["25.*"]
libparquet: ["25.*"]
simdjson: ["4.6.*"]
xxhash: ["0.8.*"]
cli11: ["2.7.*"]
nlohmann_json: ["3.12.*"]
yaml-cpp: ["0.8.*"]
fmt: ["12.*"]
indicators: ["2.3.*"]
libsqlite: ["3.*"]
libcurl: ["8.*"]
cpp-httplib: ["0.43.*"]
krb5: ["1.22.*"]
librdkafka: ["2.*"]
libthrift: ["0.22.*"]
thrift-compiler: ["0.22.*"]
libboost-headers: ["1.91.*"]
expat: ["2.*"]
libarchive: ["3.8.* lgpl_*"]
openssl: ["3.*"]
libdeflate: ["1.*"]
mimalloc: ["3.*"]
zlib: ["1.3.*"]
zstd: ["1.5.*"]
duckdb-cli: ["1.5.1.*"]
duckdb-extension-httpfs: ["1.5.1.*"]

# Packaging
python: ["3.13.*"]
flit-core: ["3.*"]
patchelf: ["0.19.*"]
