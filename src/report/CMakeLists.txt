warpglass_library(warpglass_report)
target_link_libraries(warpglass_report PUBLIC warpglass_base PRIVATE deps::zstd)
