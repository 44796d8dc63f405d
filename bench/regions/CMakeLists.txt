add_executable(region_cost region_cost.cpp)
target_link_libraries(region_cost PRIVATE warpglass_spool deps::nvtx_headers deps::otf2)
target_compile_definitions(region_cost PRIVATE WARPGLASS_HAVE_OTF2=$<BOOL:${WARPGLASS_HAVE_OTF2}>)
target_sources(region_cost PRIVATE instrumented.cpp)
set_source_files_properties(instrumented.cpp PROPERTIES COMPILE_OPTIONS "-g;-finstrument-functions")
# It stands for a user's program, and so has no sanitizer.
target_compile_options(region_cost PRIVATE -fno-sanitize=all)
target_link_options(region_cost PRIVATE -fno-sanitize=all)
set_target_properties(region_cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
