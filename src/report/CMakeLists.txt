warpglass_library(warpglass_report)
target_link_libraries(warpglass_report PUBLIC warpglass_base PRIVATE deps::zstd)
# Decoding is plain loops over columns, which -O2 does not vectorise.
set_source_files_properties(noise_packing.cpp packing.cpp frame_decoder.cpp PROPERTIES
                            COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_PRECOMPILE_HEADERS ON)
