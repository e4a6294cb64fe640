cmake_minimum_required(VERSION 3.18)
project(ofi4j-native C)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../cmake")
include(CTest)
include(Ofi4jSettings)
include(Ofi4jLibfabric)

foreach(part soft-device shim bench)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt")
    add_subdirectory(${part})
  endif()
endforeach()
