set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
get_filename_component(root "${PROJECT_SOURCE_DIR}" DIRECTORY)

# The library hides its wire functions, so the tests have a copy.
add_library(soft-fixture STATIC fixture.c mock_peer.c ring_driver.c ../wire.c)
target_link_libraries(soft-fixture PUBLIC ofi4j-soft-device)

foreach(name vectors verbs rma limits misuse rings requester responder)
  add_executable(soft-${name}-test ${name}_test.c)
  target_link_libraries(soft-${name}-test PRIVATE soft-fixture)
  add_test(NAME soft-${name} COMMAND soft-${name}-test WORKING_DIRECTORY "${root}")
  set_tests_properties(soft-${name} PROPERTIES TIMEOUT 300)
endforeach()

foreach(name verbs rma requester responder)
  add_test(NAME soft-${name}-on-rings COMMAND soft-${name}-test WORKING_DIRECTORY "${root}")
  set_tests_properties(soft-${name}-on-rings PROPERTIES TIMEOUT 300 ENVIRONMENT SOFT_TEST_RINGS=1)
endforeach()

add_library(soft-path-witness MODULE path_witness.c)
set_target_properties(soft-path-witness PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(soft-fallback-test fallback_test.c)
target_link_libraries(soft-fallback-test PRIVATE soft-fixture)
add_test(NAME soft-fallback COMMAND soft-fallback-test "${OFI4J_LIBFABRIC_LIBRARY}")

# These two also take each library in the variable OFI4J_TEST_LIBFABRICS, a list with colons.
add_test(NAME soft-exports
  COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/exports.sh" $<TARGET_FILE:ofi4j-soft-device> "${OFI4J_LIBFABRIC_LIBRARY}")
add_test(NAME soft-run
  COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/soft_run.sh" "${root}/ofi4j" $<TARGET_FILE:soft-path-witness>)
set_tests_properties(soft-fallback soft-exports soft-run PROPERTIES
  TIMEOUT 300 SKIP_RETURN_CODE 77 ENVIRONMENT "OFI4J_DEPS_PREFIX=${OFI4J_DEPS_PREFIX}")
