find_package(Threads REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

add_library(deps::zstd ALIAS PkgConfig::zstd)
add_library(deps::re2 ALIAS PkgConfig::re2)
add_library(deps::sqlite ALIAS SQLite::SQLite3)
add_library(deps::fmt ALIAS fmt::fmt)
add_library(deps::cli11 ALIAS CLI11::CLI11)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
add_library(deps::xxhash INTERFACE IMPORTED)
target_include_directories(deps::xxhash INTERFACE ${XXHASH_INCLUDE_DIR})

# Headers only: NVIDIA's libraries are opened at run time.
find_path(CUDA_INCLUDE_DIR cupti.h HINTS $ENV{CUDA_HOME}/include /usr/local/cuda/include REQUIRED)
add_library(deps::cuda_headers INTERFACE IMPORTED)
target_include_directories(deps::cuda_headers INTERFACE ${CUDA_INCLUDE_DIR})
add_library(deps::nvtx_headers INTERFACE IMPORTED)
target_include_directories(deps::nvtx_headers INTERFACE ${CUDA_INCLUDE_DIR})
