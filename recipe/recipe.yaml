# Build with: rattler-build build --recipe recipe
# It packs this checkout, or with MWHIST_GIT_URL set, that repository's default branch.
context:
  git_url: ${{ env.get("MWHIST_GIT_URL", default="") }}

package:
  name: mwhist
  version: "0.1.0"

source:
  - if: git_url
    then:
      git: ${{ git_url }}
    else:
      path: ..

build:
  script:
    - >-
      cmake -S . -B packaged -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF
      -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX"
    - cmake --build packaged --target mwhist --parallel "$CPU_COUNT"
    - cmake --install packaged --strip
  prefix_detection:
    # The program finds its files from its own place.
    ignore_binary_files: true

requirements:
  build:
    - gxx_linux-64 15.*
    - cmake 4.*
    - ninja
  host:
    - libarrow 25.*
    - libarrow-compute 25.*
    - libparquet 25.*
    - simdjson 4.6.*
    - xxhash 0.8.*
    - cli11 2.7.*
    - nlohmann_json 3.12.*
    - yaml-cpp 0.8.*
    - fmt 12.*
    - indicators 2.3.*
    - libsqlite 3.*
    - libcurl 8.*
    - cpp-httplib 0.43.*
    - krb5 1.22.*
    - librdkafka 2.*
    - libthrift 0.22.*
    - thrift-compiler 0.22.*
    - libboost-headers 1.91.*
    - expat 2.*
    - libarchive 3.8.* lgpl_*
    - openssl 3.*
    - libdeflate 1.*
    - mimalloc 3.*
    - zlib 1.3.*
    - zstd 1.5.*
    - duckdb-cli 1.5.1.*
    - duckdb-extension-httpfs 1.5.1.*
  run:
    - duckdb-cli 1.5.1.*
    - duckdb-extension-httpfs 1.5.1.*
  ignore_run_exports:
    # They are only compiled in.
    from_package: [cli11, nlohmann_json, indicators, cpp-httplib, libboost-headers]

tests:
  - script:
      - mwhist demo
      - mwhist metric edits
      - mwhist report

about:
  summary: The whole editing history of MediaWiki wikis, in one Apache Iceberg table
  license: Apache-2.0 AND MIT AND BSD-3-Clause
  license_file: LICENSE
