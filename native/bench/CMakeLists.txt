if(NOT OFI4J_LIBFABRIC_INCLUDE_DIR OR NOT OFI4J_LIBFABRIC_LIBRARY)
  message(STATUS "The benchmarks' C peer is not built: it needs libfabric and its headers.")
  return()
endif()

add_executable(ofi4j-peer fabric.c main.c workloads.c)
# Across files too, the peer gets the best code that the compiler has.
target_compile_options(ofi4j-peer PRIVATE -O3)
include(CheckIPOSupported)
check_ipo_supported(RESULT has_link_time_optimization)
set_target_properties(ofi4j-peer PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${has_link_time_optimization})
target_include_directories(ofi4j-peer SYSTEM PRIVATE "${OFI4J_LIBFABRIC_INCLUDE_DIR}")
target_link_libraries(ofi4j-peer PRIVATE "${OFI4J_LIBFABRIC_LIBRARY}")
# The library's own dependencies are found beside it when it loads.
target_link_options(ofi4j-peer PRIVATE LINKER:--allow-shlib-undefined)
