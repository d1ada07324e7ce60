cmake_minimum_required(VERSION 3.22)
project(weir VERSION 0.3.0 LANGUAGES C CXX
        DESCRIPTION "Runs Apache Flink SQL jobs in one native process")

option(WEIR_TESTS "Build the unit tests" OFF)
option(WEIR_COMMAND "Build the command, the examples and the install rules" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_FUZZ "Build the fuzz targets for libFuzzer, with clang" OFF)
set(WEIR_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
endif()

# These hold for this folder alone, and not for a project that includes it.
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
# Assertions guard invariants per batch, not per row, so they stay on.
set(CMAKE_C_FLAGS_RELEASE "-O3 -g1")
set(CMAKE_CXX_FLAGS_RELEASE "-O3 -g1")
# For builds that are only tested: quick to compile, and not slow to run.
set(CMAKE_C_FLAGS_QUICK "-O1 -g1")
set(CMAKE_CXX_FLAGS_QUICK "-O1 -g1")
# A fused multiply-add would round differently from Java.
add_compile_options(-Wall -Wextra -Wshadow -Wvla $<$<BOOL:${WEIR_WERROR}>:-Werror> -ffp-contract=off
                    -fno-math-errno $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>)
add_compile_definitions(_GNU_SOURCE)
if(WEIR_SANITIZE)
  add_compile_options(-fsanitize=${WEIR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WEIR_SANITIZE})
endif()
if(WEIR_FUZZ)
  # clang's check of pointers also refuses NULL + 0, which is how an empty list finds its end.
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow)
  add_compile_definitions(WEIR_FUZZ)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

# One static library per folder of src/, linked to the layers that it may include.
function(weir_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.c src/${name}/*.cc)
  add_library(weir_${name} STATIC ${sources})
  set(weir_layers ${weir_layers} weir_${name} PARENT_SCOPE)
  target_include_directories(weir_${name} PUBLIC src)
  target_link_libraries(weir_${name} PUBLIC ${ARGN})
  # See src/base/simd.h.
  list(FILTER sources INCLUDE REGEX "_simd\\.c$")
  if(sources AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_library(weir_${name}_avx2 OBJECT ${sources})
    target_link_libraries(weir_${name}_avx2 PRIVATE ${ARGN})
    target_include_directories(weir_${name}_avx2 PRIVATE src)
    target_compile_options(weir_${name}_avx2 PRIVATE -march=x86-64-v3)
    target_compile_definitions(weir_${name}_avx2 PRIVATE SIMD_AVX2_BUILD)
    target_sources(weir_${name} PRIVATE $<TARGET_OBJECTS:weir_${name}_avx2>)
  endif()
endfunction()

weir_layer(base m Threads::Threads PkgConfig::WEIR_CRYPTO PkgConfig::WEIR_GMP ${WEIR_CCTZ}
           ${WEIR_UNISTRING})
include(cmake/zones.cmake)
weir_write_zones(${PROJECT_BINARY_DIR}/zones.cc)
target_sources(weir_base PRIVATE ${PROJECT_BINARY_DIR}/zones.cc)
weir_layer(column weir_base)
weir_layer(function weir_column PkgConfig::WEIR_PCRE2 PkgConfig::WEIR_CRYPTO
           PkgConfig::WEIR_JANSSON)
weir_layer(expr weir_function)
weir_layer(state weir_column)
weir_layer(format weir_column PkgConfig::WEIR_JANSSON PkgConfig::WEIR_PCRE2 PkgConfig::WEIR_CURL
           PkgConfig::WEIR_ZLIB PkgConfig::WEIR_ZSTD PkgConfig::WEIR_SNAPPY PkgConfig::WEIR_LZMA
           ${WEIR_BZIP2})
weir_layer(connector weir_format PkgConfig::WEIR_RDKAFKA PkgConfig::WEIR_CRYPTO
           PkgConfig::WEIR_PCRE2 PkgConfig::WEIR_ZLIB PkgConfig::WEIR_ZSTD PkgConfig::WEIR_HIREDIS
           PkgConfig::WEIR_PQ PkgConfig::WEIR_MARIADB)
if(WEIR_HIREDIS_TLS_FOUND)
  target_link_libraries(weir_connector PUBLIC PkgConfig::WEIR_HIREDIS_TLS)
  target_compile_definitions(weir_connector PRIVATE WEIR_REDIS_TLS)
endif()
weir_layer(operator weir_expr weir_state weir_connector)
weir_layer(sql weir_column)
weir_layer(plan weir_sql weir_operator weir_connector)
weir_layer(runtime weir_plan)
target_include_directories(weir_runtime PUBLIC include) # It fills the structs of metrics.h.
weir_layer(api)
target_link_libraries(weir_api PRIVATE weir_runtime)
target_compile_definitions(weir_api PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
target_include_directories(weir_api PUBLIC include)
# The command sees the public header and nothing else.
set_target_properties(weir_api PROPERTIES
                      INTERFACE_INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/include)

include(cmake/libraries.cmake)
if(SKBUILD) # The Python package loads the library from its own folder. See pyproject.toml.
  set_target_properties(weir_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON NO_SONAME ON)
  set_property(TARGET weir_shared PROPERTY VERSION)
  set_property(TARGET weir_shared PROPERTY SOVERSION)
  install(TARGETS weir_shared LIBRARY DESTINATION weir)
endif()
if(NOT WEIR_COMMAND)
  return()
endif()

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(weir ${cli_sources})
target_include_directories(weir PRIVATE src) # For "cli/...": see scripts/check-layers.
# A shared object that CREATE FUNCTION loads calls the library's public functions in the command.
target_link_libraries(weir PRIVATE -Wl,--whole-archive weir_api -Wl,--no-whole-archive
                      Threads::Threads ${WEIR_UNISTRING})
target_link_options(weir PRIVATE -Wl,--export-dynamic-symbol=weir_*)
target_link_libraries(weir PRIVATE PkgConfig::WEIR_MICROHTTPD PkgConfig::WEIR_JANSSON
                      PkgConfig::WEIR_EDIT)
include(cmake/page.cmake)
weir_add_page(weir)
if(WEIR_SANITIZE STREQUAL "thread")
  target_sources(weir PRIVATE tests/support/c11_threads.c)
  target_link_options(weir PRIVATE -Wl,--export-dynamic-symbol=__tsan_default_suppressions)
endif()
if(NOT WEIR_SANITIZE)
  target_link_libraries(weir PRIVATE ${WEIR_MIMALLOC})
endif()

include(cmake/install.cmake)

# FOLDER/NAME.c becomes the program OUTPUT/NAME, which sees the public headers and nothing else.
function(weir_programs folder output)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_executable(${output}_${name} ${source})
    target_link_libraries(${output}_${name} PRIVATE weir_api Threads::Threads)
    set_target_properties(${output}_${name} PROPERTIES OUTPUT_NAME ${name}
                                                       RUNTIME_OUTPUT_DIRECTORY ${output})
  endforeach()
endfunction()

weir_programs(examples examples)
weir_programs(bench/programs bench)
target_link_libraries(bench_kafka_ceiling PRIVATE ${WEIR_MIMALLOC})

if(WEIR_TESTS)
  weir_programs(tests/programs programs)
  enable_testing()
  pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
  # tests/unit/LAYER/NAME_test.c becomes the program LAYER_NAME_test.
  file(GLOB tests CONFIGURE_DEPENDS tests/unit/*/*_test.c)
  foreach(source ${tests})
    string(REGEX MATCH "([^/]+)/([^/]+)\\.c$" _ ${source})
    set(test ${CMAKE_MATCH_1}_${CMAKE_MATCH_2})
    add_executable(${test} ${source})
    target_include_directories(${test} PRIVATE tests/unit)
    target_link_libraries(${test} PRIVATE weir_${CMAKE_MATCH_1} PkgConfig::CMOCKA)
    set_target_properties(${test} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
    add_test(NAME ${test} COMMAND ${test})
  endforeach()
  add_subdirectory(tests/fuzz)
endif()
