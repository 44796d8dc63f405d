# The library that --cpu preloads into every process. It needs the C library alone.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpglass_shim MODULE ${sources})
target_link_libraries(warpglass_shim PRIVATE warpglass_spool Threads::Threads)
target_compile_options(warpglass_shim PRIVATE -fno-exceptions -fasynchronous-unwind-tables -fno-sanitize=all)
target_link_options(warpglass_shim PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
                    "LINKER:--as-needed,--exclude-libs,ALL,-z,now")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_link_options(warpglass_shim PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map")
endif()
set_target_properties(warpglass_shim PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
