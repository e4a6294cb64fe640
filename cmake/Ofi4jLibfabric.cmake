# Finds libfabric.
#   OFI4J_LIBFABRIC_INCLUDE_DIR  the folder that holds rdma/fabric.h
#   OFI4J_LIBFABRIC_LIBRARY      the library that programs run on: that of OFI4J_DEPS_PREFIX, else the system's
# The two may be different releases, because conda-forge's package has no headers.

set(OFI4J_DEPS_PREFIX "$ENV{OFI4J_DEPS_PREFIX}" CACHE PATH "A prefix that holds libfabric 2.x and rdma-core's headers")

find_path(OFI4J_LIBFABRIC_INCLUDE_DIR rdma/fabric.h HINTS /opt/amazon/efa/include)

set(link "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libfabric.so.1")
file(REMOVE "${link}")
unset(OFI4J_LIBFABRIC_LIBRARY CACHE)
if(OFI4J_DEPS_PREFIX)
  find_file(OFI4J_LIBFABRIC_LIBRARY libfabric.so.1 PATHS "${OFI4J_DEPS_PREFIX}" PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH)
  if(NOT OFI4J_LIBFABRIC_LIBRARY)
    message(FATAL_ERROR "OFI4J_DEPS_PREFIX is ${OFI4J_DEPS_PREFIX}, which has no lib/libfabric.so.1")
  endif()
  file(CREATE_LINK "${OFI4J_LIBFABRIC_LIBRARY}" "${link}" SYMBOLIC)
else()
  find_library(OFI4J_LIBFABRIC_LIBRARY libfabric.so.1 HINTS /opt/amazon/efa/lib /opt/amazon/efa/lib64)
endif()
