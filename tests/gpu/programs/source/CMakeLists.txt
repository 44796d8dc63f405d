# One program with code built in each of three ways.
add_executable(planted main.cu planted.cu plain.cu debug.cu)
set_source_files_properties(planted.cu PROPERTIES COMPILE_OPTIONS -lineinfo)
set_source_files_properties(debug.cu PROPERTIES COMPILE_OPTIONS -G)

# The same code for the tests that need no GPU.
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  foreach(name planted plain debug)
    get_source_file_property(options ${name}.cu COMPILE_OPTIONS)
    string(REPLACE NOTFOUND "" options ${options})
    set(cubin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}.cubin)
    add_custom_command(OUTPUT ${cubin} DEPENDS ${name}.cu planted.cuh
                       COMMAND ${CMAKE_CUDA_COMPILER} -cubin -arch=sm_90 ${options} -o ${cubin}
                               "$<$<BOOL:${CMAKE_CUDA_HOST_COMPILER}>:-ccbin=${CMAKE_CUDA_HOST_COMPILER}>"
                               ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu
                       COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND cubins ${cubin})
  endforeach()
  add_custom_target(planted_cubins ALL DEPENDS ${cubins})
endif()
