# The presets `sanitizers` and `threads`. See tests/fuzz/README.md.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT WARPGLASS_SANITIZE MATCHES "^(address|thread)$")
  message(FATAL_ERROR "WARPGLASS_SANITIZE is `address` or `thread`, and needs Clang: use `./dev build --sanitizers`")
endif()

# Sets `result` to the path of one of Clang's run-time libraries.
function(warpglass_clang_runtime result name)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} --print-libgcc-file-name --rtlib=compiler-rt
                  OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REPLACE clang_rt.builtins clang_rt.${name} path "${builtins}")
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

set(CMAKE_CXX_FLAGS_DEBUG "-O1 -gline-tables-only -fno-omit-frame-pointer")
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-deprecated-declarations>)  # inside libstdc++ 12's stable_sort
set(is_loaded "$<IN_LIST:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY$<SEMICOLON>MODULE_LIBRARY>")

add_library(shallow_dlopen OBJECT ${CMAKE_CURRENT_LIST_DIR}/shallow_dlopen.c)
cmake_language(DEFER CALL target_link_libraries warpglass_base INTERFACE $<TARGET_OBJECTS:shallow_dlopen>)

add_library(excuses_for_mpi OBJECT ${CMAKE_CURRENT_LIST_DIR}/excuses_for_mpi.c)
set(is_mpi_example "$<STREQUAL:$<TARGET_PROPERTY:SOURCE_DIR>,${PROJECT_SOURCE_DIR}/examples/halo>")
link_libraries("$<${is_mpi_example}:$<TARGET_OBJECTS:excuses_for_mpi>>")

if(WARPGLASS_SANITIZE STREQUAL "address")
  # Position-independent code ends up in the collector, which AddressSanitizer could follow only into programs that
  # are built with it too.
  set(checks "undefined$<$<NOT:$<BOOL:$<TARGET_PROPERTY:POSITION_INDEPENDENT_CODE>>>:,address,fuzzer-no-link>")
  set(flags "-fsanitize=${checks};-fno-sanitize=vptr,function;-fno-sanitize-recover=all")
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flags};-D_GLIBCXX_ASSERTIONS>")
  add_link_options("$<$<LINK_LANGUAGE:CXX>:${flags}>")
  # Clang leaves the run time to the program, which may have none. Linked so, it does nothing until its first report.
  warpglass_clang_runtime(runtime ubsan_standalone)
  link_libraries("$<${is_loaded}:${runtime}>")
  get_filename_component(runtime_name ${runtime} NAME)
  add_link_options("$<${is_loaded}:LINKER:--exclude-libs,${runtime_name}>")  # or the program's own would call it
else()
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fsanitize=thread>)
  add_link_options($<$<LINK_LANGUAGE:CXX>:-fsanitize=thread>)
  add_library(without_thread_sanitizer SHARED ${CMAKE_CURRENT_LIST_DIR}/without_thread_sanitizer.c)
  # It must also see the locks of the C++ runtime, and so the collector shares the program's.
  link_libraries("$<${is_loaded}:without_thread_sanitizer>"
                 "$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,warpglass_collect>:stdc++>")
  add_link_options("$<${is_loaded}:LINKER:-rpath,${PROJECT_BINARY_DIR}/lib>")
endif()
