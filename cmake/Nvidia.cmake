# What there is of NVIDIA's headers and compiler. All of it is optional, and none of NVIDIA's libraries is linked into
# Warpglass: they are opened at run time.
#
#   WARPGLASS_HAVE_NVTX    deps::nvtx_headers works; without it only the readers are built
#   WARPGLASS_HAVE_CUPTI   deps::cuda_headers works; without it the collector records NVTX only
#   WARPGLASS_HAVE_NVCC    .cu files compile; without it there are no CUDA examples or GPU tests
#   WARPGLASS_HAVE_PTX     WARPGLASS_NVCC can make PTX, even in a cross build; without it there is no `check`

# The first is where ./dev puts the headers when none of the others has them.
set(WARPGLASS_CUDA_ROOTS "${PROJECT_SOURCE_DIR}/build/deps/cuda;$ENV{CUDA_HOME};$ENV{CUDA_PATH};/usr/local/cuda;/usr"
    CACHE STRING "Folders to search for the CUDA, CUPTI and NVTX headers, best first")
option(WARPGLASS_CUDA_EXAMPLES "Build the CUDA examples and GPU tests if there is a CUDA compiler" ON)

# Sets `result` to the first folder under `roots` that holds `header`, or to nothing. Unlike find_path it remembers
# nothing, so headers that are installed later are found.
function(warpglass_header_folder result header roots)
  set(${result} "" PARENT_SCOPE)
  foreach(root IN LISTS roots)
    foreach(folder include extras/CUPTI/include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include
                   targets/sbsa-linux/include)
      if(root AND EXISTS "${root}/${folder}/${header}")
        set(${result} "${root}/${folder}" PARENT_SCOPE)
        return()
      endif()
    endforeach()
  endforeach()
endfunction()

# Sets `result` to the folders of CUPTI 13.0 or later and of the CUDA headers beside it, or to nothing.
function(warpglass_cupti_folders result)
  set(${result} "" PARENT_SCOPE)
  foreach(root IN LISTS WARPGLASS_CUDA_ROOTS)
    warpglass_header_folder(cupti cupti_version.h "${root}")
    warpglass_header_folder(cuda cuda.h "${root}")
    if(cupti AND cuda)
      # Up to 12.9 the version has two digits, and from 13.0 six.
      file(STRINGS "${cupti}/cupti_version.h" recent REGEX "^#define CUPTI_API_VERSION [0-9][0-9][0-9]")
      if(recent)
        set(${result} "${cupti};${cuda}" PARENT_SCOPE)
        return()
      endif()
    endif()
  endforeach()
endfunction()

# For test programs. FindCUDAToolkit is no use here: with conda-forge's compiler it searches only that one's sysroot.
function(warpglass_toolkit_library result name)
  find_library(${result} ${name} HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} ${WARPGLASS_CUDA_ROOTS}
               PATH_SUFFIXES stubs lib64 lib64/stubs extras/CUPTI/lib64 NO_CMAKE_FIND_ROOT_PATH)
endfunction()

function(warpglass_optional_headers target have folders)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${folders})
  if(folders)
    set(${have} ON CACHE INTERNAL "")
  else()
    set(${have} OFF CACHE INTERNAL "")
  endif()
endfunction()

warpglass_header_folder(nvtx_folder nvtx3/nvToolsExt.h "${WARPGLASS_CUDA_ROOTS}")
warpglass_optional_headers(deps::nvtx_headers WARPGLASS_HAVE_NVTX "${nvtx_folder}")
target_link_libraries(deps::nvtx_headers INTERFACE ${CMAKE_DL_LIBS})
set(WARPGLASS_NVTX_HEADERS "${nvtx_folder}" CACHE INTERNAL "")  # for the bundle's notices

# Older headers lack structured payloads, or have an early form of them.
set(payload_version "")
if(EXISTS "${nvtx_folder}/nvtx3/nvToolsExtPayload.h")
  file(STRINGS "${nvtx_folder}/nvtx3/nvToolsExtPayload.h" payload_version
       REGEX "^#define NVTX_EXT_PAYLOAD_COMPATID 0x0104")
endif()
string(COMPARE NOTEQUAL "${payload_version}" "" WARPGLASS_HAVE_NVTX_PAYLOADS)

set(cupti_folders "")
if(WARPGLASS_HAVE_NVTX)
  warpglass_cupti_folders(cupti_folders)
endif()
warpglass_optional_headers(deps::cuda_headers WARPGLASS_HAVE_CUPTI "${cupti_folders}")

set(WARPGLASS_HAVE_NVCC OFF CACHE INTERNAL "")
if(WARPGLASS_CUDA_EXAMPLES AND WARPGLASS_HAVE_NVTX AND NOT CMAKE_CROSSCOMPILING)
  if(NOT CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE)  # look again: it may have been installed since
  endif()
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Code for Hopper, and PTX that the driver compiles for Turing to Ada and for whatever follows Hopper.
    set(CMAKE_CUDA_ARCHITECTURES "75-virtual;90" CACHE STRING "The GPUs to compile the examples for")
  endif()
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    enable_language(CUDA)
    set(CMAKE_CUDA_STANDARD 17)
    set(WARPGLASS_HAVE_NVCC ON CACHE INTERNAL "")
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 11.8 AND CMAKE_CUDA_ARCHITECTURES MATCHES 90)
      set(CMAKE_CUDA_ARCHITECTURES 75)  # these compilers predate Hopper
    endif()
  endif()
endif()

if(WARPGLASS_HAVE_NVCC)
  set(WARPGLASS_NVCC "${CMAKE_CUDA_COMPILER}")
elseif(CMAKE_CROSSCOMPILING OR NOT WARPGLASS_CUDA_EXAMPLES)
  find_program(WARPGLASS_NVCC nvcc HINTS ${WARPGLASS_CUDA_ROOTS} PATH_SUFFIXES bin NO_CACHE)
endif()
if(WARPGLASS_NVCC)
  set(WARPGLASS_HAVE_PTX ON CACHE INTERNAL "")
else()
  set(WARPGLASS_HAVE_PTX OFF CACHE INTERNAL "")
endif()

message(STATUS "NVTX headers: ${WARPGLASS_HAVE_NVTX}; CUPTI headers: ${WARPGLASS_HAVE_CUPTI}; "
               "CUDA compiler: ${WARPGLASS_HAVE_NVCC}")
