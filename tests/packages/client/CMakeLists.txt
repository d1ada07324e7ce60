# A user's project. It fetches weir from the git URL in FETCH, or else finds it installed.
cmake_minimum_required(VERSION 3.22)
project(client LANGUAGES C)

if(FETCH)
  include(FetchContent)
  # The last two lines lay the folders out as in a checkout, only so that ccache knows the objects.
  FetchContent_Declare(weir GIT_REPOSITORY ${FETCH} GIT_TAG main
                       SOURCE_DIR ${PROJECT_BINARY_DIR}/weir
                       BINARY_DIR ${PROJECT_BINARY_DIR}/weir/build PATCH_COMMAND mkdir -p build)
  FetchContent_MakeAvailable(weir)
else()
  find_package(weir 0.1 REQUIRED)
endif()

add_executable(shared main.c)
target_link_libraries(shared PRIVATE weir::weir)
if(TARGET weir::static)
  add_executable(static main.c)
  target_link_libraries(static PRIVATE weir::static)
endif()
