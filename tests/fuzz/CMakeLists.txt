# NAME_fuzz.c becomes the program fuzz/NAME, with one of the two drivers that fuzz.h describes.
add_library(fuzz_support STATIC calls.c decoding.c forms.c fuzz.c jansson_peer.c mutation.c
            tables.c)
target_link_libraries(fuzz_support PUBLIC weir_expr weir_format weir_sql)
target_compile_definitions(fuzz_support PUBLIC SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
if(WEIR_FUZZ)
  add_library(fuzz_driver OBJECT libfuzzer.c)
  target_link_options(fuzz_driver PUBLIC -fsanitize=fuzzer)
  # Under GCC these files choose their instructions themselves.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    file(GLOB_RECURSE widest CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*_avx512.c)
    set_source_files_properties(${widest} DIRECTORY ${PROJECT_SOURCE_DIR}
                                PROPERTIES COMPILE_OPTIONS -march=icelake-server)
  endif()
else()
  add_library(fuzz_driver OBJECT seeded.c)
endif()
target_link_libraries(fuzz_driver PUBLIC fuzz_support)

function(weir_fuzz_target name)
  add_executable(fuzz_${name} ${name}_fuzz.c)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_driver ${ARGN})
  set_target_properties(fuzz_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
  add_test(NAME fuzz_${name} COMMAND fuzz_${name})
endfunction()

set(in_every_form -Wl,--wrap=__x86_get_cpuid_feature_leaf) # See forms.h.
weir_fuzz_target(avro)
weir_fuzz_target(checkpoint weir_runtime)
weir_fuzz_target(csv ${in_every_form} csv)
weir_fuzz_target(infer weir_plan)
weir_fuzz_target(json ${in_every_form})
weir_fuzz_target(options weir_plan)
weir_fuzz_target(path)
weir_fuzz_target(pattern)
weir_fuzz_target(shuffle)
weir_fuzz_target(sql weir_api weir_runtime)
