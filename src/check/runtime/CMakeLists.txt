# The library that `check` preloads. Like the collector it carries its own C++ runtime, and it borrows that one's reader
# of Python's frames.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpglass_check_runtime MODULE ${sources} ${PROJECT_SOURCE_DIR}/src/collect/cpu/python.cpp)
warpglass_precompile(warpglass_check_runtime)
target_link_libraries(warpglass_check_runtime PRIVATE warpglass_check_ptx warpglass_spool deps::cuda_headers
                                                      Threads::Threads ${CMAKE_DL_LIBS})
# dlsym must end in a jump, in every kind of build.
target_compile_options(warpglass_check_runtime PRIVATE -O2 -fno-sanitize=all -ffunction-sections)
target_link_options(warpglass_check_runtime PRIVATE -static-libstdc++ -static-libgcc
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,-Bsymbolic,-z,now")
set_target_properties(warpglass_check_runtime PROPERTIES OUTPUT_NAME warpglass_check CXX_VISIBILITY_PRESET hidden
                      SKIP_BUILD_RPATH ON LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
