# Programs for `warpglass check`. Each is compiled once, to machine code and PTX for the newest architecture asked for.
list(GET CMAKE_CUDA_ARCHITECTURES -1 CMAKE_CUDA_ARCHITECTURES)
set(CMAKE_CUDA_FLAGS_RELEASE "")  # only host code is left unoptimised, so that its stacks keep every line
set(CMAKE_SKIP_BUILD_RPATH ON)
add_compile_options(-g $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)

add_executable(faults main.cpp memory.cu host.cu race.cu init.cu sync.cu correct.cu)
add_executable(with_ipc with_ipc.cu)
add_executable(with_cub with_cub.cu)

if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  add_executable(pipelined_product pipelined_product.cu)
  add_executable(bulk_copy bulk_copy.cu)
  set_target_properties(pipelined_product bulk_copy PROPERTIES CUDA_ARCHITECTURES 90)
endif()

warpglass_toolkit_library(CUBLAS_LIBRARY cublas)
if(CUBLAS_LIBRARY)
  add_executable(with_cublas with_cublas.cu)
  target_link_libraries(with_cublas PRIVATE ${CUBLAS_LIBRARY})
  set_target_properties(with_cublas PROPERTIES SKIP_BUILD_RPATH OFF)
endif()
