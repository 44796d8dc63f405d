# What users get: the program and its collector. The target `programs` builds them and `cmake --install` copies them.

add_custom_target(programs ALL)
add_dependencies(programs warpglass)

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
endif()
if(WARPGLASS_CONDA_PREFIX AND NOT CMAKE_CROSSCOMPILING)
  # conda-forge has SQLite only as a shared library, so that goes along.
  set_target_properties(warpglass PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/warpglass")
  install(TARGETS warpglass RUNTIME_DEPENDENCY_SET libraries RUNTIME DESTINATION bin)
  install(RUNTIME_DEPENDENCY_SET libraries POST_INCLUDE_REGEXES "/deps/toolchain/" POST_EXCLUDE_REGEXES "."
          LIBRARY DESTINATION lib/warpglass)
else()
  install(TARGETS warpglass RUNTIME DESTINATION bin)
endif()

# The program prints its own manual page and completions. That of a cross build is run in CMAKE_CROSSCOMPILING_EMULATOR.
function(warpglass_printed_file file)
  set(output "${PROJECT_BINARY_DIR}/share/${file}")
  get_filename_component(folder share/${file} DIRECTORY)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  add_custom_command(OUTPUT "${output}" COMMAND warpglass ${ARGN} > "${output}" DEPENDS warpglass VERBATIM)
  target_sources(programs PRIVATE "${output}")
  install(FILES "${output}" DESTINATION ${folder})
endfunction()

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  warpglass_printed_file(man/man1/warpglass.1 --manual)
  warpglass_printed_file(bash-completion/completions/warpglass --completions bash)
  warpglass_printed_file(zsh/site-functions/_warpglass --completions zsh)
  warpglass_printed_file(fish/vendor_completions.d/warpglass.fish --completions fish)
endif()

install(FILES LICENSE README.md DESTINATION share/doc/warpglass)
install(DIRECTORY docs DESTINATION share/doc/warpglass)
# What the manual's pages for users link to.
foreach(path examples/acc_jacobi.c examples/dask_summary.py examples/pairs examples/reframe packaging/containers
             src/metrics/data)
  get_filename_component(folder share/doc/warpglass/${path} DIRECTORY)
  if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/${path})
    install(DIRECTORY ${path} DESTINATION ${folder} PATTERN __pycache__ EXCLUDE PATTERN h100 EXCLUDE)
  else()
    install(FILES ${path} DESTINATION ${folder})
  endif()
endforeach()
install(DIRECTORY python/warpglass DESTINATION share/warpglass/python PATTERN __pycache__ EXCLUDE)
