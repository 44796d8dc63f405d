# Builds index.html, the viewer as one page, if Node.js and the packages are there. Sets WARPGLASS_HAVE_VIEWER.

find_program(node node NO_CACHE NO_CMAKE_FIND_ROOT_PATH HINTS "${PROJECT_SOURCE_DIR}/build/deps/node/bin")
set(vite "${CMAKE_CURRENT_SOURCE_DIR}/node_modules/vite/bin/vite.js")
if(NOT node OR NOT EXISTS "${vite}")
  message(STATUS "No viewer: it needs Node.js, and `npm ci` in viewer/")
  set(WARPGLASS_HAVE_VIEWER OFF CACHE INTERNAL "")
  return()
endif()
set(WARPGLASS_HAVE_VIEWER ON CACHE INTERNAL "")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT index.html
                   COMMAND "${node}" "${vite}" build --outDir "${CMAKE_CURRENT_BINARY_DIR}"
                   WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
                   DEPENDS ${sources} package-lock.json page.html tsconfig.json vite.config.js
                   COMMENT "Building the viewer" VERBATIM)
add_custom_target(viewer_page DEPENDS index.html)
