# Linked into the collector as well as into the program.
warpglass_library(warpglass_survey)
set_target_properties(warpglass_survey PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
