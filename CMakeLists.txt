cmake_minimum_required(VERSION 4.0)
project(mwhist VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# GCC takes a source that a unity build includes for a header, and warns of its private types.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
add_compile_definitions(MWHIST_VERSION="${PROJECT_VERSION}" CPPHTTPLIB_LISTEN_BACKLOG=128)

# For popcnt. Arrow's libraries need such a processor already.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-march=x86-64-v2)
endif()

find_package(Arrow REQUIRED)
find_package(ArrowCompute REQUIRED)
find_package(Parquet REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(EXPAT REQUIRED)
find_package(fmt REQUIRED)
find_package(indicators REQUIRED)
find_package(libdeflate REQUIRED)
find_package(LibArchive REQUIRED)
find_package(mimalloc REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)
find_library(GSSAPI_LIBRARY gssapi_krb5 REQUIRED)
find_library(RDKAFKA_LIBRARY rdkafka REQUIRED)
find_library(THRIFT_LIBRARY thrift REQUIRED)
find_path(THRIFT_HEADERS thrift/Thrift.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

option(MWHIST_FUZZ "Build the fuzzers and nothing else" OFF)
if(MWHIST_FUZZ)
  add_subdirectory(tests/fuzz)
  return()
endif()

# For code that is not hot and is slow to optimise. Not -O0: the linker keeps one copy of each
# template, and the hot code would then call that one.
set(MWHIST_COLD $<$<CONFIG:Release>:-O1>)

# Parsing and instantiating the libraries' headers is most of a source file's cost, so paying it
# once for each folder makes a full build several times faster.
option(MWHIST_UNITY "Compile each folder's sources as one unit" ON)
function(mwhist_unite target)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${MWHIST_UNITY} UNITY_BUILD_MODE GROUP
                                             UNITY_BUILD_RELOCATABLE ON)
endfunction()

# Builds the current folder's sources as the library mwhist_<name>, linked to the other arguments.
function(mwhist_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(mwhist_${name} STATIC ${sources})
  target_include_directories(mwhist_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(mwhist_${name} PUBLIC ${ARGN})
  mwhist_unite(mwhist_${name})
endfunction()

foreach(layer base io model columnar iceberg sources simulate store query analytics load admin migrate cli)
  add_subdirectory(src/${layer})
endforeach()
add_subdirectory(bench)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
  add_subdirectory(tests/tools)
endif()
