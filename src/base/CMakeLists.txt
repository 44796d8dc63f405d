warpglass_library(warpglass_base)
target_link_libraries(warpglass_base PUBLIC deps::fmt Threads::Threads PRIVATE deps::xxhash)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS WARPGLASS_VERSION="${PROJECT_VERSION}")
