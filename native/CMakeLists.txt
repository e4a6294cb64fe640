cmake_minimum_required(VERSION 3.18)
project(ofi4j-native C)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../cmake")
include(CTest)
include(Ofi4jSettings)
include(Ofi4jLibfabric)

add_subdirectory(soft-device)
add_subdirectory(shim)
# It links to libfabric, which is here only for this host's processor. No sanitizer's run starts it.
if(NOT CMAKE_CROSSCOMPILING AND NOT OFI4J_SANITIZE)
  add_subdirectory(bench)
endif()
include(Ofi4jOldGlibc)
