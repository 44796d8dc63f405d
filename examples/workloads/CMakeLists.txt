add_executable(workloads workloads.cu)
target_compile_options(workloads PRIVATE -lineinfo)
target_link_libraries(workloads PRIVATE deps::nvtx_headers)
set_target_properties(workloads PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
