# Linked into the collector as well as into the program. Without CUPTI's headers there is no such library.
warpglass_library(warpglass_chip)
target_link_libraries(warpglass_chip PUBLIC deps::cuda_headers ${CMAKE_DL_LIBS})
set_target_properties(warpglass_chip PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
