# One program for each folder here, testing the source folder of that name.
file(GLOB entries CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(layer IN LISTS entries)
  if(NOT TARGET warpglass_${layer})
    continue()
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  add_executable(${layer}_test ${sources})
  target_include_directories(${layer}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${layer}_test PRIVATE WARPGLASS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${layer}_test PRIVATE warpglass_${layer} GTest::gtest_main GTest::gmock)
  set_target_properties(${layer}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(${layer}_test PRIVATE -O0)  # they compile in half the time
  list(LENGTH sources count)
  if(count GREATER 2)
    warpglass_precompile(${layer}_test <gmock/gmock.h> <random>)
  endif()
  add_test(NAME unit.${layer} COMMAND ${layer}_test)
endforeach()

target_link_libraries(analysis_test PRIVATE deps::cuda_headers)  # for cuda_occupancy.h, if there is one
target_link_libraries(formats_test PRIVATE deps::otf2)
target_link_libraries(check_test PRIVATE warpglass_analysis deps::sqlite)  # which read back what it writes
