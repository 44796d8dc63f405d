# The libraries, as targets named deps::NAME. Each is linked statically where its archive is installed, so that the
# programs can be copied to a machine that lacks it.

find_package(Threads REQUIRED)

function(warpglass_find_headers name header)
  find_path(${name}_HEADERS ${header} REQUIRED)
  add_library(deps::${name} INTERFACE IMPORTED)
  target_include_directories(deps::${name} INTERFACE "${${name}_HEADERS}")
endfunction()

function(warpglass_find_library name header library)
  warpglass_find_headers(${name} ${header})
  find_library(${name}_FILE NAMES lib${library}.a ${library} NAMES_PER_DIR REQUIRED)
  target_link_libraries(deps::${name} INTERFACE "${${name}_FILE}" Threads::Threads ${ARGN})
endfunction()

warpglass_find_headers(cli11 CLI/CLI.hpp)
warpglass_find_headers(toml toml++/toml.h)
warpglass_find_headers(xxhash xxhash.h)
warpglass_find_library(zstd zstd.h zstd)
warpglass_find_library(sqlite sqlite3.h sqlite3 ${CMAKE_DL_LIBS} m)
warpglass_find_library(re2 re2/re2.h re2)
warpglass_find_library(zlib zlib.h z)
warpglass_find_library(lz4 lz4.h lz4)
warpglass_find_library(lzma lzma.h lzma)

# Without libotf2 3 all but OTF2 works. Debian has another name for it.
find_path(otf2_HEADERS otf2/otf2.h)
find_library(otf2_FILE NAMES libotf2.a libopen-trace-format2.a otf2 open-trace-format2 NAMES_PER_DIR)
add_library(deps::otf2 INTERFACE IMPORTED)
set(WARPGLASS_HAVE_OTF2 OFF CACHE INTERNAL "")
if(otf2_HEADERS)
  file(STRINGS "${otf2_HEADERS}/otf2/OTF2_GeneralDefinitions.h" otf2_is_recent REGEX "OTF2_VERSION_MAJOR +[3-9]")
endif()
set(otf2_links ON)
if(otf2_FILE AND WARPGLASS_CONDA_PREFIX)
  # It is Debian's, and may use what the older glibc lacks.
  file(CONFIGURE OUTPUT otf2_check.c CONTENT "int main(void) { return 0; }\n")
  try_compile(otf2_links ${PROJECT_BINARY_DIR} ${PROJECT_BINARY_DIR}/otf2_check.c
              LINK_LIBRARIES -Wl,--whole-archive "${otf2_FILE}" -Wl,--no-whole-archive m)
endif()
if(otf2_is_recent AND otf2_FILE AND otf2_links)
  set(WARPGLASS_HAVE_OTF2 ON CACHE INTERNAL "")
  target_include_directories(deps::otf2 INTERFACE "${otf2_HEADERS}")
  target_link_libraries(deps::otf2 INTERFACE "${otf2_FILE}" m)
endif()

# Since mid-2023 RE2 needs dozens of Abseil's libraries, and only its pkg-config file knows which.
file(STRINGS "${re2_HEADERS}/re2/re2.h" abseil_includes REGEX "#include \"absl/")
if(abseil_includes)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(re2_with_abseil REQUIRED IMPORTED_TARGET re2)
  set_target_properties(deps::re2 PROPERTIES INTERFACE_LINK_LIBRARIES PkgConfig::re2_with_abseil)
endif()

# Distributions ship no archive of fmt, and its header-only mode compiles the formatter again in every source file.
# For the versions that fmt_library.cpp knows, it is compiled once from the headers.
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 9 AND fmt_VERSION VERSION_LESS 11)
  add_library(fmt_library STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt_library.cpp)
  target_include_directories(fmt_library SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
  set_target_properties(fmt_library PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  add_library(deps::fmt ALIAS fmt_library)
else()
  add_library(deps::fmt ALIAS fmt::fmt-header-only)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Nvidia.cmake)
