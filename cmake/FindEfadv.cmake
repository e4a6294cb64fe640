# Finds rdma-core's headers, in a release whose efadv.h has all that libfabric 2.6 uses. No library is needed.
#   Efadv_FOUND, Efadv_INCLUDE_DIR

include(FindPackageHandleStandardArgs)

# Not cached, so that a prefix given later replaces system headers that were too old.
unset(Efadv_INCLUDE_DIR)
set(candidates /opt/amazon/efa/include /usr/local/include /usr/include ${OFI4J_LIBFABRIC_INCLUDE_DIR})
if(OFI4J_DEPS_PREFIX)
  list(PREPEND candidates "${OFI4J_DEPS_PREFIX}/include")
endif()
foreach(folder IN LISTS candidates)
  if(EXISTS "${folder}/infiniband/efadv.h")
    file(STRINGS "${folder}/infiniband/efadv.h" recent REGEX "wc_is_unsolicited")
    if(recent)
      set(Efadv_INCLUDE_DIR "${folder}")
      break()
    endif()
  endif()
endforeach()

find_package_handle_standard_args(Efadv REQUIRED_VARS Efadv_INCLUDE_DIR)
