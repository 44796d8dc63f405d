# Programs for the tests of `record` that need no GPU. They stand for users' programs, and so have no sanitizer.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs)
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)
add_compile_definitions(_GNU_SOURCE)
link_libraries(deps::nvtx_headers Threads::Threads)

add_executable(annotations annotations.c)
add_executable(cpp_annotations cpp_annotations.cpp)
add_executable(habits habits.c)
add_executable(puppet puppet.c)
add_library(own_nvtx MODULE own_nvtx.c)
add_library(clock_step MODULE clock_step.c)

add_executable(source_puppet source_puppet.cpp)
target_link_libraries(source_puppet PRIVATE warpglass_spool)

# Optimised, as users' programs are, and so without frame pointers.
add_executable(workers workers.c)
add_executable(hazards hazards.c)
add_executable(without_perf without_perf.c)
add_executable(idle_static idle.c)
target_link_options(idle_static PRIVATE -static)
add_library(plugin MODULE plugin.c)
foreach(program workers hazards plugin)
  target_compile_options(${program} PRIVATE -O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls)
endforeach()
target_link_libraries(hazards PRIVATE ${CMAKE_DL_LIBS} rt)

add_executable(interrupted interrupted.c)
add_executable(interrupted_static interrupted.c)
target_link_options(interrupted_static PRIVATE -static)

add_custom_target(cli_programs)
add_dependencies(cli_programs annotations cpp_annotations habits puppet own_nvtx clock_step interrupted interrupted_static
                 workers hazards without_perf idle_static plugin)

add_dependencies(cli_programs source_puppet)

add_executable(instrumented instrumented.cpp uninstrumented.c)
set_source_files_properties(instrumented.cpp PROPERTIES COMPILE_OPTIONS "-g;-finstrument-functions")
add_executable(acc_runtime acc_runtime.c)
add_executable(omp_runtime omp_runtime.c)
add_dependencies(cli_programs instrumented acc_runtime omp_runtime)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  foreach(standard openmp openacc)
    add_executable(with_${standard} with_${standard}.c)
    target_compile_options(with_${standard} PRIVATE -g -f${standard})
    target_link_options(with_${standard} PRIVATE -f${standard} -foffload=disable)
    add_dependencies(cli_programs with_${standard})
  endforeach()
endif()

if(WARPGLASS_HAVE_NVTX_PAYLOADS)
  add_executable(payloads payloads.c)
  add_dependencies(cli_programs payloads)
endif()

add_library(other_clock MODULE other_clock.c)
add_custom_target(mpi_programs)
add_dependencies(mpi_programs other_clock)
foreach(mpi IN LISTS WARPGLASS_MPIS)
  add_executable(ranks_${mpi} ranks.c)
  target_link_libraries(ranks_${mpi} PRIVATE deps::mpi_${mpi})
  target_compile_options(ranks_${mpi} PRIVATE -Wno-stringop-overflow)  # at MPICH's MPI_STATUSES_IGNORE
  add_dependencies(mpi_programs ranks_${mpi})
endforeach()
