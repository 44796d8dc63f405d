add_executable(nvtx_pipeline nvtx_pipeline.cpp)
target_link_libraries(nvtx_pipeline PRIVATE deps::nvtx_headers Threads::Threads)
set_target_properties(nvtx_pipeline PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

# The arguments are for the link, which compiles for the GPU. That has no hardening.
function(add_acc_jacobi name)
  add_executable(${name} acc_jacobi.c)
  target_compile_options(${name} PRIVATE -g -fopenacc -fno-sanitize=all -fcf-protection=none -fno-stack-protector)
  target_link_options(${name} PRIVATE -fopenacc -fno-sanitize=all ${ARGN})
  target_link_libraries(${name} PRIVATE deps::mpi m)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endfunction()

if(TARGET deps::mpi AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  add_acc_jacobi(acc_jacobi -foffload=disable)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-prog-name=accel/nvptx-none/mkoffload
                  OUTPUT_VARIABLE mkoffload OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(IS_ABSOLUTE "${mkoffload}")
    # GCC would have ptxas verify its code for sm_35, which CUDA 12 has dropped.
    add_acc_jacobi(acc_jacobi_gpu -foffload=nvptx-none -foffload-options=-lm -foffload-options=-Wa,--no-verify -no-pie)
  endif()
endif()
