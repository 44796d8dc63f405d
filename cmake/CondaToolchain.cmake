# conda-forge's compiler and libraries, as ./dev installs them. What they build runs on glibc 2.17 and later.
get_filename_component(WARPGLASS_CONDA_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../build/deps/toolchain" ABSOLUTE)
set(triple ${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu)

set(CMAKE_C_COMPILER "${WARPGLASS_CONDA_PREFIX}/bin/${triple}-gcc")
set(CMAKE_CXX_COMPILER "${WARPGLASS_CONDA_PREFIX}/bin/${triple}-g++")
set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}")

# The system's libraries are built for a newer glibc, so they must not be found.
set(CMAKE_PREFIX_PATH "${WARPGLASS_CONDA_PREFIX}")
set(CMAKE_FIND_ROOT_PATH "${WARPGLASS_CONDA_PREFIX}")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

set(CMAKE_BUILD_RPATH "${WARPGLASS_CONDA_PREFIX}/lib")
set(CMAKE_CXX_STANDARD_LIBRARIES_INIT -lrt)  # shared memory and timers are in libc itself only from glibc 2.34
