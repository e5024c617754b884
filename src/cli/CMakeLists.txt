mwhist_layer(cli mwhist_analytics mwhist_load mwhist_migrate mwhist_simulate CLI11::CLI11 indicators::indicators)
# Nothing here is hot, and optimising these headers is slow.
target_compile_options(mwhist_cli PRIVATE ${MWHIST_COLD})

add_executable(mwhist main.cc)
target_link_libraries(mwhist PRIVATE mwhist_cli)
# The sanitizers have allocators of their own.
target_compile_definitions(mwhist PRIVATE $<$<CONFIG:Release>:MWHIST_USES_MIMALLOC>)

# Libraries are looked for in the prefix first, and then where they were at build time.
set_target_properties(mwhist PROPERTIES INSTALL_RPATH "$ORIGIN/../lib" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS mwhist DESTINATION bin)
set(recording ${PROJECT_SOURCE_DIR}/data/recording)
install(DIRECTORY ${recording}/dumps ${recording}/events DESTINATION share/mwhist/recording)
install(FILES ${recording}/namespaces.csv DESTINATION share/mwhist/recording)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION share/doc/mwhist)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
              ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/mwhist)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME mwhist)
