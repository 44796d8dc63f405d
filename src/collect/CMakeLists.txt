# The library that is injected into profiled processes. It exports only its entry points and carries its own C++
# runtime, so that it cannot clash with the program's.
file(GLOB sources CONFIGURE_DEPENDS *.cpp nvtx/*.cpp cpu/*.cpp mpi/*.cpp regions/*.cpp torch/*.cpp)
if(WARPGLASS_HAVE_CUPTI)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp measure/*.cpp)
  list(APPEND sources ${cuda_sources})
else()
  list(APPEND sources without_cupti/injection.cpp)
endif()

add_library(warpglass_collect MODULE ${sources} ../base/demangle.cpp ../base/elf_file.cpp)
warpglass_precompile(warpglass_collect)
target_link_libraries(warpglass_collect PRIVATE warpglass_spool deps::fmt deps::nvtx_headers Threads::Threads
                                                $<$<BOOL:${WARPGLASS_HAVE_CUPTI}>:deps::cuda_headers>)
if(WARPGLASS_HAVE_CUPTI)
  target_link_libraries(warpglass_collect PRIVATE warpglass_chip warpglass_survey)
endif()
if(WARPGLASS_HAVE_NVTX_PAYLOADS)
  file(GLOB payload_sources CONFIGURE_DEPENDS nvtx/payloads/*.cpp)
  target_sources(warpglass_collect PRIVATE ${payload_sources})
  target_compile_definitions(warpglass_collect PRIVATE WARPGLASS_HAVE_NVTX_PAYLOADS)
endif()
target_link_options(warpglass_collect PRIVATE -static-libstdc++ -static-libgcc
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,-z,nodelete,-z,now")
set_target_properties(warpglass_collect PROPERTIES CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# A library that `record` preloads into every process, built and installed with the collector. It needs the C library
# alone, and must not change where the program finds its own.
function(warpglass_preloaded name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE warpglass_spool Threads::Threads)
  target_compile_options(${name} PRIVATE -fno-exceptions -fasynchronous-unwind-tables -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
                      "LINKER:--as-needed,--exclude-libs,ALL,-z,now")
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                        SKIP_BUILD_RPATH ON)
  add_dependencies(warpglass_collect ${name})
  install(TARGETS ${name} LIBRARY DESTINATION lib)
endfunction()

add_subdirectory(cpu/shim)
warpglass_preloaded(warpglass_functions regions/shim/functions.cpp)
warpglass_preloaded(warpglass_mpi mpi/shim/initialise.cpp mpi/shim/other_hosts.cpp)
target_compile_options(warpglass_mpi PRIVATE -fno-builtin)  # or its loops become calls of strlen
target_link_options(warpglass_mpi PRIVATE LINKER:-z,initfirst)
