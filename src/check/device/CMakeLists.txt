# The GPU's side of the checks, as PTX in constants.
add_library(warpglass_check_ptx STATIC)
target_include_directories(warpglass_check_ptx PUBLIC ${PROJECT_SOURCE_DIR}/src)
set_target_properties(warpglass_check_ptx PROPERTIES POSITION_INDEPENDENT_CODE ON)

function(warpglass_embed_ptx stem constant)
  set(ptx "")
  if(WARPGLASS_HAVE_PTX)
    set(ptx ${CMAKE_CURRENT_BINARY_DIR}/${stem}.ptx)
    file(GLOB headers *.cuh *.h ../kinds.h)
    add_custom_command(OUTPUT ${ptx} DEPENDS ${stem}.cu ${headers} VERBATIM
                       COMMAND ${WARPGLASS_NVCC} "$<$<BOOL:${CMAKE_CUDA_HOST_COMPILER}>:-ccbin=${CMAKE_CUDA_HOST_COMPILER}>"
                               -std=c++17 -arch=compute_75 -ptx ${ARGN} -I ${PROJECT_SOURCE_DIR}/src -o ${ptx}
                               ${CMAKE_CURRENT_SOURCE_DIR}/${stem}.cu COMMAND_EXPAND_LISTS)
  endif()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${stem}_${WARPGLASS_HAVE_PTX}.cpp)
  add_custom_command(OUTPUT ${source} DEPENDS ${ptx} embed.cmake VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DINPUT=${ptx} -DOUTPUT=${source} -DNAME=${constant}
                             -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
  target_sources(warpglass_check_ptx PRIVATE ${source})
endfunction()

warpglass_embed_ptx(checks kChecksPtx -rdc=true)
warpglass_embed_ptx(inspector kInspectorPtx)
