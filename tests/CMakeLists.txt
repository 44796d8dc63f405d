find_package(GTest REQUIRED)

add_subdirectory(unit)
add_subdirectory(limits)

add_executable(relabel EXCLUDE_FROM_ALL fixtures/relabel.cpp)
target_link_libraries(relabel PRIVATE warpglass_report)

add_executable(ptx_in ptx/ptx_in.cpp)
target_link_libraries(ptx_in PRIVATE warpglass_check)
set_target_properties(ptx_in PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_subdirectory(fuzz)

if(WARPGLASS_HAVE_NVTX)
  add_subdirectory(cli/programs)
endif()

if(WARPGLASS_HAVE_CUPTI)
  add_subdirectory(standin)
  if(WARPGLASS_HAVE_NVCC)
    add_subdirectory(gpu/programs)
  endif()
endif()
