mwhist_layer(io mwhist_base Arrow::arrow_shared CURL::libcurl nlohmann_json::nlohmann_json
             SQLite3::SQLite3)
# It serves two short pages, and optimising its HTTP library is slow.
set_source_files_properties(page_server.cc PROPERTIES COMPILE_OPTIONS "${MWHIST_COLD}")
