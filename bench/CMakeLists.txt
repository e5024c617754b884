add_executable(floor floor.cc)
target_link_libraries(floor PRIVATE mwhist_columnar mwhist_iceberg mimalloc simdjson::simdjson)
# The floor only ever runs where it is built.
target_compile_options(floor PRIVATE -O3 -march=native)
