set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/standin)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/standin)

# The names that cuptiGetCallbackName gives are those of the ids in CUPTI's headers.
get_target_property(header_folders deps::cuda_headers INTERFACE_INCLUDE_DIRECTORIES)
list(GET header_folders 0 cupti_folder)
set(call_names "")
foreach(api runtime driver)
  file(STRINGS ${cupti_folder}/cupti_${api}_cbid.h lines REGEX "_TRACE_CBID_(cu|__cu)")
  list(TRANSFORM lines REPLACE "^ *CUPTI_([A-Z]+)_TRACE_CBID_([A-Za-z0-9_]+) *= *([0-9]+).*"
       "{CUPTI_CB_DOMAIN_\\1_API, \\3, \"\\2\"},\n")
  string(JOIN "" call_names "${call_names}" ${lines})
endforeach()
file(GENERATE OUTPUT call_names.inc CONTENT "${call_names}")

function(standin_library target name major)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE deps::cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${major})
endfunction()

standin_library(standin_driver cuda 1 fake_driver.cpp)
standin_library(standin_nvml nvidia-ml 1 fake_nvml.cpp)
standin_library(standin_cupti13 cupti 13 fake_cupti_activity.cpp fake_cupti_callbacks.cpp)
standin_library(standin_cupti12 cupti 12 fake_cupti_activity.cpp fake_cupti_callbacks.cpp)
target_compile_definitions(standin_cupti13 PRIVATE STANDIN_VERSION=130001)
target_compile_definitions(standin_cupti12 PRIVATE STANDIN_VERSION=24)  # 12.6

# The collector finds the toy GPU's functions through the two libraries that need it, and by this name.
add_library(toy_gpu SHARED toy_gpu.cpp toy_samplers.cpp toy_idle_calls.cpp)
target_link_libraries(toy_gpu PRIVATE deps::cuda_headers ${CMAKE_DL_LIBS})
set_target_properties(toy_gpu PROPERTIES OUTPUT_NAME checkpoint)
foreach(library standin_driver standin_cupti13)
  target_link_libraries(${library} PRIVATE -Wl,--no-as-needed toy_gpu)
endforeach()
add_executable(toy toy.cpp)
target_link_libraries(toy PRIVATE standin_driver toy_gpu deps::cuda_headers Threads::Threads)
add_dependencies(toy standin_nvml standin_cupti13)

if(WARPGLASS_HAVE_NVTX_PAYLOADS)
  add_executable(toy_nccl toy_nccl.cpp)
  target_link_libraries(toy_nccl PRIVATE standin_driver toy_gpu deps::cuda_headers deps::nvtx_headers)
  add_dependencies(toy toy_nccl)
endif()

add_executable(toy_threads toy_threads.cpp)
target_link_libraries(toy_threads PRIVATE standin_driver toy_gpu deps::cuda_headers Threads::Threads)
add_dependencies(toy toy_threads)

add_executable(replay replay.cpp player.cpp script.cpp)
target_link_libraries(replay PRIVATE standin_driver deps::cuda_headers deps::nvtx_headers)
add_dependencies(replay standin_nvml standin_cupti13 standin_cupti12)

if(WARPGLASS_HAVE_NVCC)
  warpglass_toolkit_library(CUPTI_LIBRARY cupti)
  if(CUPTI_LIBRARY)
    add_library(capture MODULE capture.cpp)
    target_link_libraries(capture PRIVATE deps::cuda_headers deps::nvtx_headers ${CUPTI_LIBRARY})
    set_target_properties(capture PROPERTIES SKIP_BUILD_RPATH ON)
  endif()
endif()
