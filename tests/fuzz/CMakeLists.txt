add_executable(fuzz_reader fuzz_reader.cpp)
target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)
add_executable(fuzz_seeds fuzz_seeds.cpp)

foreach(program fuzz_reader fuzz_seeds)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${program} PRIVATE warpglass_analysis)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
