add_subdirectory(device)

file(GLOB sources CONFIGURE_DEPENDS ptx/*.cpp results/*.cpp session/*.cpp)
add_library(warpglass_check STATIC ${sources})
warpglass_precompile(warpglass_check)
target_link_libraries(warpglass_check PUBLIC warpglass_check_ptx warpglass_record PRIVATE deps::lz4 deps::re2 deps::zstd)

if(WARPGLASS_HAVE_CUPTI AND WARPGLASS_HAVE_PTX)
  add_subdirectory(runtime)
endif()
