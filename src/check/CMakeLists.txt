file(GLOB sources CONFIGURE_DEPENDS results/*.cpp)
add_library(warpglass_check STATIC ${sources})
target_link_libraries(warpglass_check PUBLIC warpglass_report PRIVATE warpglass_metrics deps::re2)
warpglass_precompile(warpglass_check)
