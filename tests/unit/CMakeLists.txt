find_package(GTest REQUIRED)
include(GoogleTest)

# Each folder here is one test program, <folder>_test, linked to the layers named.
function(mwhist_test folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(TRANSFORM ARGN PREPEND mwhist_)
  add_executable(${folder}_test ${sources})
  target_include_directories(${folder}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${folder}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  # Optimising test bodies costs more time than it saves.
  target_compile_options(${folder}_test PRIVATE -O0 -U_FORTIFY_SOURCE)
  mwhist_unite(${folder}_test)
  gtest_discover_tests(${folder}_test TEST_PREFIX ${folder}. WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                       DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 NO_PRETTY_VALUES)
endfunction()

# The fault sweeps take longest, so they start first. The linker keeps the test's copy of each
# template, which unoptimised would halve their speed.
mwhist_test(load load admin)
target_compile_options(load_test PRIVATE ${MWHIST_COLD})
mwhist_test(base base)
mwhist_test(model model)
mwhist_test(columnar columnar)
mwhist_test(iceberg iceberg)
mwhist_test(sources sources)
mwhist_test(simulate simulate)
mwhist_test(store store)
mwhist_test(query query)
mwhist_test(admin admin)
mwhist_test(migrate migrate)
