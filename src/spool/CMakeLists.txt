# Headers only: the protocol between the injected library and `record`.
add_library(warpglass_spool INTERFACE)
target_include_directories(warpglass_spool INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(warpglass_spool INTERFACE ${CMAKE_DL_LIBS})
