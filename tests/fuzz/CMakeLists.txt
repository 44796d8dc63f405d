file(GLOB sources CONFIGURE_DEPENDS *.cpp targets/*.cpp)
# The collector is no library to link, so its parsers are compiled again.
set(parsers cpu/frame_rules.cpp)
if(WARPGLASS_HAVE_NVTX_PAYLOADS)
  list(APPEND parsers nvtx/payloads/render.cpp nvtx/payloads/schema.cpp)
endif()
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/src/collect/)

add_executable(fuzz ${sources} ${parsers})
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(fuzz PRIVATE WARPGLASS_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                        WARPGLASS_HAVE_NVTX_PAYLOADS=$<BOOL:${WARPGLASS_HAVE_NVTX_PAYLOADS}>)
target_compile_options(fuzz PRIVATE $<$<CONFIG:Release>:-O0>)
target_link_libraries(fuzz PRIVATE warpglass_cli deps::lz4 deps::lzma deps::nvtx_headers deps::sqlite deps::zlib deps::zstd)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
warpglass_precompile(fuzz)
if(WARPGLASS_SANITIZE STREQUAL "address")
  warpglass_clang_runtime(libfuzzer fuzzer_no_main)
  target_link_libraries(fuzz PRIVATE -Wl,--whole-archive ${libfuzzer} -Wl,--no-whole-archive)
endif()

add_test(NAME fuzz.replay COMMAND fuzz replay)
set_tests_properties(fuzz.replay PROPERTIES TIMEOUT 600)
