add_executable(pairs main.cpp kernel_pairs.cu run_pairs.cu)
target_compile_options(pairs PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
target_link_libraries(pairs PRIVATE deps::nvtx_headers Threads::Threads)
set_target_properties(pairs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
