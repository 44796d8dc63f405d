add_executable(nvtx_pipeline nvtx_pipeline.cpp)
target_link_libraries(nvtx_pipeline PRIVATE deps::nvtx_headers Threads::Threads)
set_target_properties(nvtx_pipeline PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
