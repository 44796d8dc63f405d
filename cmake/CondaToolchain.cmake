# conda-forge's compiler and libraries, as ./dev installs them. What they build runs on glibc 2.17 and later.
#
# With WARPGLASS_ARCH set to another machine's architecture it is conda-forge's cross compiler, for glibc 2.28, and the
# libraries are Debian's static ones.
get_filename_component(deps "${CMAKE_CURRENT_LIST_DIR}/../build/deps" ABSOLUTE)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES WARPGLASS_ARCH)
set(WARPGLASS_CONDA_PREFIX "${deps}/toolchain")
set(CMAKE_CUDA_HOST_COMPILER "${WARPGLASS_CONDA_PREFIX}/bin/${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu-g++")

if(WARPGLASS_ARCH)
  set(arch ${WARPGLASS_ARCH})
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR ${arch})
  string(APPEND WARPGLASS_CONDA_PREFIX -${arch})
  set(CMAKE_PREFIX_PATH "")
  find_program(qemu NAMES qemu-${arch} qemu-${arch}-static NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
  if(qemu)
    set(CMAKE_CROSSCOMPILING_EMULATOR "${qemu}" -L "${WARPGLASS_CONDA_PREFIX}/${arch}-conda-linux-gnu/sysroot")
  endif()
else()
  set(arch ${CMAKE_HOST_SYSTEM_PROCESSOR})
  set(CMAKE_PREFIX_PATH "${WARPGLASS_CONDA_PREFIX}")
  set(CMAKE_BUILD_RPATH "${WARPGLASS_CONDA_PREFIX}/lib")
endif()
set(CMAKE_C_COMPILER "${WARPGLASS_CONDA_PREFIX}/bin/${arch}-conda-linux-gnu-gcc")
set(CMAKE_CXX_COMPILER "${WARPGLASS_CONDA_PREFIX}/bin/${arch}-conda-linux-gnu-g++")

# What conda-forge lacks is unpacked here.
set(debian "${deps}/debian-${arch}/usr")
list(APPEND CMAKE_PREFIX_PATH "${debian}" "${debian}/lib/${arch}-linux-gnu" "${debian}/lib/${arch}-linux-gnu/cmake")

# The system's libraries are built for a newer glibc, so they must not be found.
set(CMAKE_FIND_ROOT_PATH ${CMAKE_PREFIX_PATH})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

set(CMAKE_CXX_STANDARD_LIBRARIES_INIT -lrt)  # shared memory and timers are in libc itself only from glibc 2.34
