# Makes the libraries of the jars load on glibc 2.26, Amazon Linux 2's, although a newer host builds them.
#
# By 2.34, glibc had moved libpthread's and libdl's functions into libc, and given each a new version. It keeps the old
# versions for old programs. So the libraries link against stand-ins that define those functions where 2.26 has them;
# the stand-ins are never loaded. scripts/old_glibc_test.sh names any function that is missing here.

include(CheckCSourceCompiles)
check_c_source_compiles("#include <features.h>
int main(void) { return sizeof(char[__GLIBC_PREREQ(2, 34) ? 1 : -1]); }" OFI4J_GLIBC_HAS_MOVED_FUNCTIONS)

# A sanitizer's build is not shipped, and its runtime intercepts these functions.
if(NOT OFI4J_GLIBC_HAS_MOVED_FUNCTIONS OR OFI4J_SANITIZE OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  return()
endif()

# stand_in(NAME SONAME FUNCTION[@VERSION]...): the versions are x86_64's, by default its first. On aarch64 all are 2.17.
function(stand_in name soname)
  foreach(entry IN LISTS ARGN)
    string(REPLACE "@" ";" parts "${entry}@2.2.5")
    list(POP_FRONT parts function version)
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
      set(version 2.17)
    endif()
    list(APPEND versions ${version})
    string(APPEND functions_${version} " ${function};")
    string(APPEND source "void ${function}(void) {}\n")
  endforeach()
  list(REMOVE_DUPLICATES versions)
  foreach(version IN LISTS versions)
    string(APPEND map "GLIBC_${version} {${functions_${version}} };\n")
  endforeach()
  set(stem "${CMAKE_BINARY_DIR}/old-glibc/${name}")
  file(CONFIGURE OUTPUT "${stem}.c" CONTENT "${source}")
  file(CONFIGURE OUTPUT "${stem}.map" CONTENT "${map}")
  add_library(${name} SHARED "${stem}.c")
  target_link_options(${name} PRIVATE -nostdlib "LINKER:-soname,${soname}" "LINKER:--version-script=${stem}.map")
  set_target_properties(${name} PROPERTIES
    NO_SONAME ON LINK_DEPENDS "${stem}.map" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/old-glibc")
endfunction()

stand_in(old-dl libdl.so.2 dladdr dladdr1@2.3.3 dlclose dlerror dlopen dlsym dlvsym)
stand_in(old-pthread libpthread.so.0 pthread_create pthread_detach pthread_join pthread_mutex_timedlock
  pthread_mutex_trylock pthread_once pthread_setname_np@2.12 pthread_sigmask pthread_spin_destroy pthread_spin_init
  pthread_spin_lock pthread_spin_trylock pthread_spin_unlock)
add_library(old-libc STATIC "${CMAKE_CURRENT_LIST_DIR}/old_libc.c")
set_target_properties(old-libc PROPERTIES C_VISIBILITY_PRESET hidden)

foreach(library ofi4j-bridge ofi4j-soft-device)
  if(TARGET ${library})
    # As options they come before libc, and CMake adds no run path to them.
    target_link_options(${library} PRIVATE
      "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:old-dl>,$<TARGET_FILE:old-pthread>"
      "LINKER:--whole-archive,$<TARGET_FILE:old-libc>,--pop-state")
    add_dependencies(${library} old-dl old-pthread old-libc)
    set_property(TARGET ${library} APPEND PROPERTY LINK_DEPENDS
      $<TARGET_FILE:old-dl> $<TARGET_FILE:old-pthread> $<TARGET_FILE:old-libc>)
  endif()
endforeach()
