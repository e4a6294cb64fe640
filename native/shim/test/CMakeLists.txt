set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

# It needs the soft device itself, which puts that before libfabric's own verbs.
add_executable(shim-test shim_test.c)
target_include_directories(shim-test PRIVATE .. ../../soft-device/test)
target_link_libraries(shim-test PRIVATE ofi4j-shim soft-fixture ${CMAKE_DL_LIBS})
add_test(NAME shim COMMAND shim-test "${OFI4J_LIBFABRIC_LIBRARY}" $<TARGET_FILE:ofi4j-soft-device>)
set_tests_properties(shim PROPERTIES TIMEOUT 300)

# It has one fault for each sanitizer, to show that this build would report it.
if(OFI4J_SANITIZE)
  add_executable(canary canary.c)
  target_include_directories(canary PRIVATE .. ../../soft-device/test)
  target_link_libraries(canary PRIVATE ofi4j-shim soft-fixture ${CMAKE_DL_LIBS})
  set(reports_address shim-overflow "heap-buffer-overflow" device-overflow "heap-buffer-overflow" leak "LeakSanitizer")
  set(reports_undefined shim-misaligned "runtime error" device-misaligned "runtime error")
  set(reports_thread shim-race "data race" device-race "data race")
  string(REPLACE "," ";" sanitizers "${OFI4J_SANITIZE}")
  foreach(sanitizer IN LISTS sanitizers)
    while(reports_${sanitizer})
      list(POP_FRONT reports_${sanitizer} fault report)
      add_test(NAME canary-${fault} COMMAND sh -c "! out=$(\"$0\" $1 2>&1) && echo \"$out\" | grep \"$2\""
        $<TARGET_FILE:canary> ${fault} ${report})
    endwhile()
  endforeach()
endif()
