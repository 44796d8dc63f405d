set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs)
include_directories(SYSTEM ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})

add_executable(scenarios steps.cpp kernels.cu memory.cu streams.cpp per_thread_stream.cu graphs.cu processes.cpp
                         profilers.cpp counted.cu)
set_source_files_properties(per_thread_stream.cu PROPERTIES COMPILE_OPTIONS --default-stream=per-thread)
target_link_libraries(scenarios PRIVATE deps::cuda_headers deps::nvtx_headers Threads::Threads)

# Otherwise it would look for the driver among the toolkit's stubs.
set_target_properties(scenarios PROPERTIES SKIP_BUILD_RPATH ON)

add_subdirectory(faults faults.dir)
add_subdirectory(source)

add_executable(launch_sites launch_sites.cu)
target_compile_options(launch_sites PRIVATE -O2 -g)
set_target_properties(launch_sites PROPERTIES SKIP_BUILD_RPATH ON)

add_executable(compared compared.cu)
target_link_libraries(compared PRIVATE deps::nvtx_headers)
set_target_properties(compared PROPERTIES SKIP_BUILD_RPATH ON)

warpglass_toolkit_library(CUDA_DRIVER_LIBRARY cuda)
if(CUDA_DRIVER_LIBRARY)
  add_executable(driver_program driver_program.cpp)
  target_link_libraries(driver_program PRIVATE ${CUDA_DRIVER_LIBRARY})
  set_target_properties(driver_program PROPERTIES SKIP_BUILD_RPATH ON)
endif()

warpglass_toolkit_library(CUPTI_LIBRARY cupti)
if(CUPTI_LIBRARY AND WARPGLASS_HAVE_CUPTI)
  add_library(exact_instructions MODULE exact_instructions.cpp)
  target_link_libraries(exact_instructions PRIVATE warpglass_chip ${CUPTI_LIBRARY})
  set_target_properties(exact_instructions PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
