# It shares the collector's search for CUPTI, so that both load the same copy.
add_library(cupti_floor MODULE cupti_floor.cpp ${PROJECT_SOURCE_DIR}/src/collect/cuda/libraries.cpp)
target_link_libraries(cupti_floor PRIVATE warpglass_spool deps::cuda_headers Threads::Threads)
set_target_properties(cupti_floor PROPERTIES CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
