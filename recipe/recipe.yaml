# Build with: rattler-build build --recipe recipe
# It packs this checkout, or with MWHIST_GIT_URL set, that repository's default branch. The
# requirements' versions are in variants.yaml.
context:
  git_url: ${{ env.get("MWHIST_GIT_URL", default="") }}

recipe:
  name: mwhist
  version: "0.1.0"

source:
  - if: git_url
    then:
      git: ${{ git_url }}
    else:
      path: ..

outputs:
  - package:
      name: mwhist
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
        - gxx_linux-64
        - sysroot_linux-64
        - cmake
        - ninja
      host:
        - libarrow
        - libarrow-compute
        - libparquet
        - simdjson
        - xxhash
        - cli11
        - nlohmann_json
        - yaml-cpp
        - fmt
        - indicators
        - libsqlite
        - libcurl
        - cpp-httplib
        - krb5
        - librdkafka
        - libthrift
        - thrift-compiler
        - libboost-headers
        - expat
        - libarchive
        - openssl
        - libdeflate
        - mimalloc
        - zlib
        - zstd
        - duckdb-cli
        - duckdb-extension-httpfs
      run:
        - duckdb-cli ${{ duckdb_cli }}
        - duckdb-extension-httpfs ${{ duckdb_extension_httpfs }}
      ignore_run_exports:
        # They are only compiled in.
        from_package: [cli11, nlohmann_json, indicators, cpp-httplib, libboost-headers]
    tests:
      - script:
          - mwhist demo
          - mwhist metric edits
          - mwhist report

  - package:
      name: mwhist-python
    build:
      noarch: python
      script: python -m pip install --no-deps --no-build-isolation ./python
    requirements:
      host: [python, pip, flit-core]
      run:
        - ${{ pin_subpackage("mwhist", exact=True) }}
        - python >=3.10
        - pyarrow
        - pandas
    tests:
      - script:
          - mwhist demo
          - python -c 'import mwhist; print(mwhist.open("warehouse").metric("edits").to_pandas())'

about:
  summary: The whole editing history of MediaWiki wikis, in one Apache Iceberg table
  license: Apache-2.0 AND MIT AND BSD-3-Clause
  license_file: LICENSE
