cmake_minimum_required(VERSION 3.22)
project(warpglass VERSION 0.1.0 LANGUAGES C CXX)

option(WARPGLASS_TESTS "Build the tests and benchmarks" ON)
option(WARPGLASS_FUZZ "Build the fuzzer, with Clang: see tests/fuzz/README.md" OFF)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
if(WARPGLASS_FUZZ)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fsanitize=fuzzer-no-link>)
endif()

# Each folder is one target and links only the folders that it may use: see docs/architecture.md.
add_subdirectory(src/base)
add_subdirectory(src/report)
add_subdirectory(src/spool)
if(WARPGLASS_HAVE_NVTX)
  add_subdirectory(src/collect)
endif()
add_subdirectory(src/record)
add_subdirectory(src/analysis)
add_subdirectory(src/cli)
include(cmake/Programs.cmake)

if(WARPGLASS_HAVE_NVTX)
  add_subdirectory(examples)
endif()
if(WARPGLASS_HAVE_NVCC)
  add_subdirectory(examples/workloads examples/workloads.dir)  # the program itself is examples/workloads
endif()

if(WARPGLASS_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench/reader)
  if(WARPGLASS_HAVE_CUPTI)
    add_subdirectory(bench/floor)
  endif()
endif()
