# The library that --cpu preloads.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
warpglass_preloaded(warpglass_shim ${sources})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_link_options(warpglass_shim PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map")
endif()
