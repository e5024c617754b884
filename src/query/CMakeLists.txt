include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/sql/* ${PROJECT_SOURCE_DIR}/report/*)
list(TRANSFORM assets REPLACE ".+" "\\0=${PROJECT_SOURCE_DIR}/\\0")
mwhist_embed(assets ${assets})

mwhist_layer(query mwhist_store assets)

find_program(DUCKDB_SHELL duckdb REQUIRED)
set_source_files_properties(duckdb_shell.cc PROPERTIES COMPILE_DEFINITIONS
                            MWHIST_DUCKDB="${DUCKDB_SHELL}")

set(httpfs duckdb/extensions/v1.5.1/linux_amd64/httpfs.duckdb_extension)
find_file(DUCKDB_HTTPFS ${httpfs} REQUIRED PATHS ${CMAKE_PREFIX_PATH})
# It only passes bytes on, and optimising its HTTP library is slow.
set_source_files_properties(
  file_bridge.cc PROPERTIES COMPILE_OPTIONS "${MWHIST_COLD}" COMPILE_DEFINITIONS
  "MWHIST_HTTPFS_IN_PREFIX=\"${httpfs}\";MWHIST_HTTPFS=\"${DUCKDB_HTTPFS}\"")
