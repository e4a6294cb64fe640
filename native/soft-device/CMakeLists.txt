find_package(Threads REQUIRED)
find_package(Efadv)
if(NOT Efadv_FOUND)
  message(STATUS "The soft device is not built: it needs a recent rdma-core's efadv.h. \"./ofi4j test\" gets one.")
  file(REMOVE "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libofi4j-soft-device.so")
  return()
endif()

# The fuzzer links the same objects.
add_library(soft-objects OBJECT
  adapter.c channel.c completion_queue.c completion_ring.c connection.c context.c domain.c fallback.c group.c
  handshake.c input.c mapping.c memory.c misuse.c output.c peer.c poll.c post.c progress.c queue_pair.c requester.c
  responder.c rings.c startup.c support.c sysfs.c unsupported.c wire.c work.c work_ring.c)
target_include_directories(soft-objects PUBLIC .)
target_include_directories(soft-objects SYSTEM PUBLIC "${Efadv_INCLUDE_DIR}")
target_link_libraries(soft-objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(soft-objects PRIVATE -fno-semantic-interposition)

add_library(ofi4j-soft-device SHARED)
target_link_libraries(ofi4j-soft-device PUBLIC soft-objects)
# Symbolic: our calls must never reach a real libibverbs. Nodelete: the thread runs until the process exits.
target_link_options(ofi4j-soft-device PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-Bsymbolic LINKER:-z,nodelete)
set_property(TARGET ofi4j-soft-device PROPERTY LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

if(BUILD_TESTING)
  add_subdirectory(test)
  add_subdirectory(fuzz)
endif()
