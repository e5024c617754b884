add_executable(load_readings load_readings.cc)
target_link_libraries(load_readings PRIVATE mwhist_cli Parquet::parquet_shared)
target_compile_options(load_readings PRIVATE ${MWHIST_COLD})
