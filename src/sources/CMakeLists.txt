mwhist_layer(sources mwhist_columnar mwhist_io Parquet::parquet_shared ArrowCompute::arrow_compute_shared
             simdjson::simdjson ${RDKAFKA_LIBRARY}
             EXPAT::EXPAT LibArchive::LibArchive OpenSSL::Crypto zstd::libzstd_shared
             libdeflate::libdeflate_shared)
