if(NOT OFI4J_LIBFABRIC_INCLUDE_DIR OR NOT OFI4J_LIBFABRIC_LIBRARY)
  message(STATUS "The C ping-pong is not built: it needs libfabric and its headers.")
  return()
endif()

add_executable(ofi4j-pingpong pingpong.c)
target_include_directories(ofi4j-pingpong SYSTEM PRIVATE "${OFI4J_LIBFABRIC_INCLUDE_DIR}")
target_link_libraries(ofi4j-pingpong PRIVATE "${OFI4J_LIBFABRIC_LIBRARY}")
# The library's own dependencies are found beside it when it loads.
target_link_options(ofi4j-pingpong PRIVATE LINKER:--allow-shlib-undefined)
