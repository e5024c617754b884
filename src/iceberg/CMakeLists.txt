# Generated when CMake runs, so that the linter finds the headers before any build.
find_program(THRIFT_COMPILER thrift REQUIRED)
set(idl ${CMAKE_CURRENT_SOURCE_DIR}/catalog/hive/metastore.thrift)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/metastore)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${idl})
file(MAKE_DIRECTORY ${generated})
execute_process(COMMAND ${THRIFT_COMPILER} --gen cpp:no_skeleton,moveable_types -out ${generated} ${idl}
                COMMAND_ERROR_IS_FATAL ANY)
add_library(metastore STATIC ${generated}/Metastore.cpp ${generated}/metastore_types.cpp)
target_include_directories(metastore SYSTEM PUBLIC ${generated})
target_compile_options(metastore PRIVATE ${MWHIST_COLD} -w)
target_include_directories(metastore SYSTEM PRIVATE ${THRIFT_HEADERS})
set_target_properties(metastore PROPERTIES UNITY_BUILD ${MWHIST_UNITY})
target_link_libraries(metastore PUBLIC ${THRIFT_LIBRARY})

mwhist_layer(iceberg mwhist_io Parquet::parquet_shared ArrowCompute::arrow_compute_shared
             nlohmann_json::nlohmann_json ZLIB::ZLIB zstd::libzstd_shared
             libdeflate::libdeflate_shared)

target_include_directories(mwhist_iceberg SYSTEM PRIVATE ${generated})
target_link_libraries(mwhist_iceberg PUBLIC $<LINK_ONLY:metastore> ${GSSAPI_LIBRARY})
