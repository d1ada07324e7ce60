# libweir.so (weir::weir) and libweir.a (weir::static), from the layers' objects. In both, only the
# public weir_* functions are global, so no name inside weir can clash with one of a program's.
add_library(weir_shared SHARED $<TARGET_OBJECTS:weir_api>)
add_library(weir::weir ALIAS weir_shared)
target_link_libraries(weir_shared PRIVATE weir_runtime)
target_link_options(weir_shared PRIVATE
                    LINKER:--no-undefined,--version-script=${CMAKE_CURRENT_LIST_DIR}/libweir.map)
target_include_directories(weir_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(weir_shared PROPERTIES
                      OUTPUT_NAME weir EXPORT_NAME weir LINKER_LANGUAGE CXX
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# Symbols can be made local only once the layers are one object. Groups are dissolved, or a
# program's copy of a C++ template would displace the one that this object alone can now see.
list(TRANSFORM weir_layers REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE layer_archives)
set(weir_archive ${PROJECT_BINARY_DIR}/libweir.a)
add_custom_command(
  OUTPUT ${weir_archive}
  COMMAND ${CMAKE_LINKER} --relocatable --force-group-allocation -o weir.o
          --whole-archive ${layer_archives}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden --wildcard --keep-global-symbol=weir_* weir.o
  COMMAND ${CMAKE_AR} rcsD ${weir_archive} weir.o
  DEPENDS ${weir_layers}
  BYPRODUCTS weir.o
  VERBATIM)
add_custom_target(weir_archive DEPENDS ${weir_archive})

add_library(weir_static INTERFACE)
add_library(weir::static ALIAS weir_static)
add_dependencies(weir_static weir_archive)
target_link_libraries(weir_static INTERFACE $<BUILD_INTERFACE:${weir_archive}>
                      $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/libweir.a>
                      ${weir_system_libraries})
target_include_directories(weir_static INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(weir_static PROPERTIES EXPORT_NAME static)
