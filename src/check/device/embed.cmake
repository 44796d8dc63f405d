# Writes OUTPUT, which defines the constant NAME as the text of the file INPUT, or as nothing without one.
if(INPUT)
  file(READ "${INPUT}" text)
endif()
file(WRITE "${OUTPUT}" "#include \"check/device/embedded.h\"\n"
                       "constinit const std::string_view warpglass::check::${NAME} = R\"ptx(${text})ptx\";\n")
