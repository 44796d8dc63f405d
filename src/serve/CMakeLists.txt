warpglass_library(warpglass_serve)
target_link_libraries(warpglass_serve PUBLIC warpglass_analysis PRIVATE deps::zlib)

if(WARPGLASS_HAVE_VIEWER)
  add_dependencies(warpglass_serve viewer_page)
  set_source_files_properties(page_text.cpp PROPERTIES COMPILE_DEFINITIONS WARPGLASS_HAVE_VIEWER
                              INCLUDE_DIRECTORIES "${PROJECT_BINARY_DIR}/viewer" SKIP_PRECOMPILE_HEADERS ON
                              OBJECT_DEPENDS "${PROJECT_BINARY_DIR}/viewer/index.html")
endif()

# Only cpp-httplib as a single header will do, and only one that can tell when a client has left.
find_path(httplib httplib.h HINTS "${PROJECT_SOURCE_DIR}/build/deps/httplib/include" NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
if(httplib)
  file(STRINGS "${httplib}/httplib.h" httplib_will_do REGEX "req\\.is_connection_closed = ")
endif()
if(httplib_will_do)
  set(WARPGLASS_HAVE_HTTPLIB ON CACHE INTERNAL "")
  # Optimising it further would double the time to compile it.
  set_source_files_properties(http/listener.cpp PROPERTIES COMPILE_DEFINITIONS WARPGLASS_HAVE_HTTPLIB
                              COMPILE_OPTIONS "-Og;-idirafter;${httplib}" SKIP_PRECOMPILE_HEADERS ON)
else()
  message(STATUS "No `warpglass view`: it needs the header-only cpp-httplib")
  set(WARPGLASS_HAVE_HTTPLIB OFF CACHE INTERNAL "")
endif()
