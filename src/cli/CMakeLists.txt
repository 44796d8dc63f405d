file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(warpglass_cli STATIC ${sources})
target_link_libraries(warpglass_cli PUBLIC warpglass_analysis warpglass_check warpglass_formats warpglass_record
                                           warpglass_serve PRIVATE deps::cli11)

warpglass_precompile(warpglass_cli)

add_executable(warpglass main.cpp)
target_link_libraries(warpglass PRIVATE warpglass_cli)
