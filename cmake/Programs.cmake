# What users get: the program and its collector. The target `programs` builds them and `cmake --install` copies them.

add_custom_target(programs)
add_dependencies(programs warpglass)
install(TARGETS warpglass RUNTIME_DEPENDENCY_SET libraries RUNTIME DESTINATION bin)

if(TARGET warpglass_collect)
  add_dependencies(programs warpglass_collect)
  # It is loaded into other people's programs, and must not change where they find their libraries.
  set_target_properties(warpglass_collect PROPERTIES SKIP_BUILD_RPATH ON)
  install(TARGETS warpglass_collect LIBRARY DESTINATION lib)
endif()

if(TARGET warpglass_check_runtime)
  add_dependencies(programs warpglass_check_runtime)
  install(TARGETS warpglass_check_runtime LIBRARY DESTINATION lib)
endif()

if(WARPGLASS_CONDA_PREFIX)
  target_link_options(warpglass PRIVATE -static-libstdc++ -static-libgcc)
  # conda-forge has SQLite only as a shared library, so that goes along.
  set_target_properties(warpglass PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/warpglass")
  install(RUNTIME_DEPENDENCY_SET libraries POST_INCLUDE_REGEXES "/deps/toolchain/" POST_EXCLUDE_REGEXES "."
          LIBRARY DESTINATION lib/warpglass)
endif()
