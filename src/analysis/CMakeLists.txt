warpglass_library(warpglass_analysis)
target_link_libraries(warpglass_analysis PUBLIC warpglass_metrics warpglass_report PRIVATE deps::re2 deps::sqlite)
