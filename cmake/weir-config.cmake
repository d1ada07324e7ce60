# find_package(weir) gives weir::weir, the shared library, and weir::static where it is installed.
include("${CMAKE_CURRENT_LIST_DIR}/weir-shared.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/weir-static.cmake" OPTIONAL)
