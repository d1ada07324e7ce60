# Compiles the dashboard's files, as they are, into a target. See src/cli/http/page.h.
function(weir_add_page target)
  file(GLOB paths CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cli/http/page/*)
  list(FILTER paths INCLUDE REGEX "/[a-z]+\\.(html|css|js|svg)$")
  foreach(path ${paths})
    cmake_path(GET path FILENAME name)
    string(MAKE_C_IDENTIFIER page_${name} id)
    string(APPEND files "extern const char ${id}[], ${id}_end[];\n"
           "__asm__(\".pushsection .rodata; .globl ${id}, ${id}_end; .hidden ${id}, ${id}_end;\"\n"
           "        \"${id}: .incbin \\\"${path}\\\"; ${id}_end: .popsection\");\n")
    string(APPEND rows "{\"${name}\", ${id}, ${id}_end},\n")
  endforeach()
  set(output ${PROJECT_BINARY_DIR}/page.c)
  file(CONFIGURE OUTPUT ${output} CONTENT
       "#include \"cli/http/page.h\"\n${files}const PageFile page_files[] = {\n${rows}{0}};\n")
  set_source_files_properties(${output} PROPERTIES OBJECT_DEPENDS "${paths}")
  target_sources(${target} PRIVATE ${output})
endfunction()
