# They stand for users' programs, and so have no sanitizer.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

add_executable(region_cost region_cost.cpp instrumented.cpp)
target_link_libraries(region_cost PRIVATE warpglass_spool deps::nvtx_headers deps::otf2)
target_compile_definitions(region_cost PRIVATE WARPGLASS_HAVE_OTF2=$<BOOL:${WARPGLASS_HAVE_OTF2}>)
set_source_files_properties(instrumented.cpp PROPERTIES COMPILE_OPTIONS "-g;-finstrument-functions")

if(TARGET deps::mpi)
  add_executable(mpi_cost mpi_cost.c)
  target_link_libraries(mpi_cost PRIVATE deps::mpi)
endif()
