# The library that is injected into profiled processes. It exports only its entry points and carries its own C++
# runtime, so that it cannot clash with the program's.
file(GLOB sources CONFIGURE_DEPENDS *.cpp nvtx/*.cpp)
if(WARPGLASS_HAVE_CUPTI)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp)
  list(APPEND sources ${cuda_sources})
else()
  list(APPEND sources without_cupti/injection.cpp)
endif()

add_library(warpglass_collect MODULE ${sources})
target_link_libraries(warpglass_collect PRIVATE warpglass_spool deps::nvtx_headers Threads::Threads
                                                $<$<BOOL:${WARPGLASS_HAVE_CUPTI}>:deps::cuda_headers>)
target_link_options(warpglass_collect PRIVATE -static-libstdc++ -static-libgcc
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,-z,nodelete,-z,now")
set_target_properties(warpglass_collect PROPERTIES CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
