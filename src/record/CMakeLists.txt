warpglass_library(warpglass_record)
target_link_libraries(warpglass_record PUBLIC warpglass_metrics warpglass_report warpglass_spool warpglass_survey)
set_source_files_properties(doctor/gather_libraries.cpp PROPERTIES
                            COMPILE_DEFINITIONS WARPGLASS_HAVE_CUPTI=$<BOOL:${WARPGLASS_HAVE_CUPTI}>)
